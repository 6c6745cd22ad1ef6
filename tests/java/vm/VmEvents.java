import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;

/** What a recording of some of the VM's event types holds. */
public final class VmEvents {
    private final List<RecordedEvent> all = new ArrayList<>();

    /** A setting is like "ThreadPark#threshold=5 ms", or just a type. Each enables its type, with stacks. */
    public VmEvents(List<String> settings, Recordings.Work work) throws Exception {
        Map<String, String> map = new TreeMap<>();
        for (String setting : settings) {
            String[] parts = setting.split("[#=]");
            map.put("jdk." + parts[0] + "#enabled", "true");
            map.putIfAbsent("jdk." + parts[0] + "#stackTrace", "true");
            if (parts.length > 1)
                map.put("jdk." + parts[0] + "#" + parts[1], parts[2]);
        }
        try (Recording recording = new Recording(map)) {
            recording.start();
            work.run(recording);
            recording.stop();
            Recordings.forEach(Recordings.dump(recording), all::add);
        }
    }

    public VmEvents(Path file) throws Exception {
        Recordings.forEach(file, all::add);
    }

    public List<RecordedEvent> of(String type) {
        return all.stream()
            .filter(e -> e.getEventType().getName().equals("jdk." + type))
            .collect(Collectors.toList());
    }

    /** Those that have a frame of that method. */
    public List<RecordedEvent> in(String method, String type) {
        return of(type).stream().filter(e -> methods(e).contains(method)).collect(Collectors.toList());
    }

    public RecordedEvent only(String method, String type) {
        Check.that(in(method, type).size() == 1, "not one " + type + " in " + method + ": " + of(type));
        return in(method, type).get(0);
    }

    /** Innermost first. */
    public static List<String> methods(RecordedEvent event) {
        List<RecordedFrame> frames =
            event.getStackTrace() == null ? List.of() : event.getStackTrace().getFrames();
        /* HotSpot's recorder names no loader for most hidden classes. */
        boolean lacksLoaders = Check.VM_EVENTS.equals("hotspot");
        frames.stream()
            .filter(frame -> !lacksLoaders || !frame.getMethod().isHidden())
            .forEach(Recordings::describe);
        return frames.stream().map(frame -> frame.getMethod().getName()).collect(Collectors.toList());
    }

    public static void near(double expected, double actual, double tolerance, String what) {
        Check.that(Math.abs(actual - expected) <= tolerance,
                   what + " is " + actual + ", not within " + tolerance + " of " + expected);
    }
}
