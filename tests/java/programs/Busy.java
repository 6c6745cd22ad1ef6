import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import jdk.jfr.Event;

/**
 * Busy ENDING MILLISECONDS: allocates, collects, sleeps and starts threads, and then ends in the way named.
 */
public class Busy {
    static class Round extends Event { int number; }

    static final List<Object> KEPT = new ArrayList<>();
    static volatile Object sink;

    static void crash() throws Exception {
        Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        field.setAccessible(true);
        field.getType().getMethod("putAddress", long.class, long.class).invoke(field.get(null), 8L, 0L);
    }

    public static void main(String[] args) throws Exception {
        long end = System.nanoTime() + Long.parseLong(args[1]) * 1_000_000;
        for (int number = 0; number < 20 || System.nanoTime() < end; number++) {
            Round round = new Round();
            round.number = number;
            round.begin();
            for (int i = 0; i < 4000; i++)
                sink = new byte[1000];
            if (number < 200)
                KEPT.add(new byte[100_000]);
            Thread thread = new Thread(() -> sink = null, "short " + number);
            thread.start();
            thread.join();
            Thread.sleep(1);
            round.commit();
            if (number == 10) {
                System.gc();
                sink = new Error("so that every run has one");
            }
            if (args[0].equals("kill"))
                System.out.println("round " + number + " at " + System.currentTimeMillis());
        }
        if (args[0].equals("crash"))
            crash();
        if (args[0].equals("halt"))
            Runtime.getRuntime().halt(0);
        while (args[0].equals("fill"))
            KEPT.add(new byte[10_000]);
    }
}
