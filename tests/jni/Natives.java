import java.nio.file.Path;
import java.util.StringJoiner;
import jdk.jfr.Event;
import jdk.jfr.Registered;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/** The harness's own class: some of the front end's natives, one that is not, and the JDK's reader. */
class Natives {
    static final Natives INSTANCE = new Natives();

    static native long counterTime();

    native long getStackTraceId(int skip);

    native String getPid();

    native void notOurs();

    static long stackOfCaller() {
        return INSTANCE.getStackTraceId(1); // line 21
    }

    static String describe(String file) throws Exception {
        StringJoiner lines = new StringJoiner("\n");
        for (RecordedEvent event : RecordingFile.readAllEvents(Path.of(file))) {
            var frame = event.getStackTrace().getFrames().get(0);
            lines.add(String.join(" ", event.getThread().getJavaName(),
                                  frame.getMethod().getName() + ":" + frame.getLineNumber(),
                                  event.getClass("type").getName(), event.getString("text")));
        }
        return lines.toString();
    }

    /** The harness writes this type's events by hand. */
    static class Written extends Event {
        Class<?> type;
        String text;
    }

    /** Only read as a file. */
    @Deprecated(since = "an element to skip")
    @Registered(false)
    static class Sample extends Event {
        static final Object MADE;

        static {
            Object made;
            try {
                made = new String(System.nanoTime() > 0 ? "a" : "b");
            } catch (RuntimeException e) {
                made = 1.5;
            }
            MADE = made;
        }
    }
}
