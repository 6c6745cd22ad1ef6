import java.nio.file.Path;
import java.util.BitSet;
import jdk.jfr.Event;
import jdk.jfr.Recording;

/** Commits its first event with a class while another agent records, or the stack or the heap is full. */
public class Awkward {
    static class Typed extends Event {
        long before = 111;
        Class<?> type;
        String after = "hello";
    }

    static Object[] ballast;

    static void overflow(Typed event) {
        try {
            overflow(event);
        } catch (StackOverflowError e) {
            event.commit();
        }
    }

    static void fillTheHeap() {
        for (int size = 1 << 16; size > 0; size /= 2) {
            try {
                while (true) {
                    Object[] more = new Object[size];
                    more[0] = ballast;
                    ballast = more;
                }
            } catch (OutOfMemoryError full) {
                continue;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.JavaErrorThrow").withoutStackTrace();
            recording.start();
            Typed event = new Typed();
            if (args[0].equals("nested")) {
                new Error("so that nothing is left to load for the next one");
                RetransformingAgent.makesErrors = true;
            } else {
                event.before = 0;
                event.commit(); // links all but what a class needs
                event.before = 111;
            }
            event.type = BitSet.class;
            if (args[0].equals("overflow"))
                overflow(event);
            if (args[0].equals("full"))
                fillTheHeap();
            event.commit();
            ballast = null;
            if (args[0].equals("overflow")) { // the front end may take no more from a thread that overflowed
                Thread other = new Thread(event::commit);
                other.start();
                other.join();
            }
            recording.dump(Path.of("a.jfr"));
        }
    }
}
