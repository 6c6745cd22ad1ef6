import java.nio.file.Path;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Name;
import jdk.jfr.Recording;

/** A program for tests to start. It does the steps that its arguments name, in order. */
public class App {
    @Name("app.Step")
    static class Step extends Event {
        int number;
    }

    private static int committed;
    private static Object recording;

    static void commit(int count) {
        for (int i = 0; i < count; i++) {
            Step step = new Step();
            step.number = committed++;
            step.commit();
        }
    }

    private static void perform(String step, String value) throws Exception {
        switch (step) {
        case "load":
            System.loadLibrary("jfrcore");
            break;
        case "jar":
            System.out.println(
                "loaded: " +
                Class.forName("jfrcore.Jfrcore").getMethod("load", String.class).invoke(null, value));
            break;
        case "begin":
            recording = new Recording();
            ((Recording) recording).start();
            break;
        case "commit":
            commit(Integer.parseInt(value));
            break;
        case "dump":
            ((Recording) recording).dump(Path.of(value));
            break;
        case "sleep":
            Thread.sleep(Long.parseLong(value));
            break;
        case "await": // one byte of input, or its end
            System.out.println("awaiting " + value);
            System.in.read();
            break;
        case "available":
            System.out.println("available: " + FlightRecorder.isAvailable());
            break;
        case "whose":
            var threads = Check.osThreadNames();
            System.out.println("recorder:" + (threads.contains("jfrcore-flush") ? " jfrcore" : "") +
                               (Check.hotSpotRecordsByItself() ? " HotSpot" : ""));
            break;
        default:
            throw new IllegalArgumentException(step);
        }
    }

    public static void main(String[] args) throws Exception {
        for (String arg : args)
            perform(arg.split("=")[0], arg.substring(arg.indexOf('=') + 1));
    }
}
