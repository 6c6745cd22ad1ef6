import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingFile;

/** Makes recordings, and reads them back with the JDK's own reader. */
public final class Recordings {
    public interface Work {
        void run(Recording recording) throws Exception;
    }

    private Recordings() {}

    /** A name in a directory that goes when the test ends. */
    public static Path scratch(String name) throws IOException {
        return Files.createTempDirectory("test").resolve(name);
    }

    public static Path recordToFile(Work work) throws Exception {
        try (Recording recording = new Recording()) {
            recording.start();
            work.run(recording);
            recording.stop();
            return dump(recording);
        }
    }

    public static List<RecordedEvent> record(Class<? extends Event> type, Work work) throws Exception {
        return read(recordToFile(work), type.getName());
    }

    public static Path dump(Recording recording) throws IOException {
        Check.that(Check.osThreadNames().contains("jfrcore-flush"), "jfrcore is not the recorder");
        Path file = scratch("dump.jfr");
        recording.dump(file);
        return file;
    }

    public static List<RecordedEvent> read(Path file, String typeName) throws IOException {
        List<RecordedEvent> events = new ArrayList<>();
        forEach(file, event -> {
            if (event.getEventType().getName().equals(typeName))
                events.add(event);
        });
        return events;
    }

    public static void forEach(Path file, Consumer<RecordedEvent> action) throws IOException {
        try (RecordingFile in = new RecordingFile(file)) {
            while (in.hasMoreEvents())
                action.accept(in.readEvent());
        }
    }

    public static <T> List<T> column(List<RecordedEvent> events, String field) {
        return events.stream().map(event -> event.<T>getValue(field)).collect(Collectors.toList());
    }

    /**
     * A second recording ends one chunk when it starts and another when it stops. By then, all earlier
     * events are on disk.
     */
    public static void rotateTwice() {
        try (Recording other = new Recording()) {
            other.start();
        }
    }

    /** Each chunk as a file of its own, so that a reader has no other chunk to borrow constants from. */
    public static List<Path> split(Path file) throws IOException {
        List<Path> chunks = new ArrayList<>();
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file));
        long nextStartNanos = 0;
        for (int at = 0; bytes.hasRemaining(); at = bytes.position()) {
            Check.that(at == 0 || bytes.getLong(at + 32) == nextStartNanos, "chunks leave a gap in time");
            nextStartNanos = bytes.getLong(at + 32) + bytes.getLong(at + 40);
            byte[] chunk = new byte[(int) bytes.getLong(at + 8)];
            bytes.get(chunk);
            chunks.add(Files.write(file.resolveSibling("chunk" + chunks.size() + ".jfr"), chunk));
        }
        return chunks;
    }

    /** Like "Orders.main:29". Fails on a frame whose constants do not resolve. */
    public static String describe(RecordedFrame frame) {
        var type = frame.getMethod().getType();
        Check.that(type.getClassLoader() != null && frame.getMethod().getDescriptor() != null &&
                       frame.getType() != null,
                   frame);
        Check.that(Check.JDK == 8 || !type.getName().startsWith("java.") ||
                       type.getValue("package.module.name") != null,
                   type);
        return type.getName() + "." + frame.getMethod().getName() + ":" + frame.getLineNumber();
    }

    public static List<String> frames(RecordedEvent event) {
        return event.getStackTrace()
            .getFrames()
            .stream()
            .map(Recordings::describe)
            .collect(Collectors.toList());
    }
}
