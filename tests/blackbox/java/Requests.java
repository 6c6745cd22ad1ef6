import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedThread;
import jdk.jfr.consumer.RecordingFile;

/** Requests FILE: a line for each test.Request, as the JDK's reader has it. */
public final class Requests {
    private Requests() {}

    public static void main(String[] args) throws Exception {
        StringBuilder out = new StringBuilder();
        try (RecordingFile file = new RecordingFile(Path.of(args[0]))) {
            while (file.hasMoreEvents()) {
                RecordedEvent event = file.readEvent();
                if (!event.getEventType().getName().equals("test.Request"))
                    continue;
                RecordedThread thread = event.getThread();
                out.append(event.getInt("life")).append(' ').append(event.getInt("number")).append(' ');
                out.append(ChronoUnit.MICROS.between(Instant.EPOCH, event.getEndTime()) -
                           event.getLong("endMicros"));
                out.append(' ').append(event.getDuration().toNanos()).append(' ');
                out.append(thread.getJavaName() != null ? thread.getJavaName() : thread.getOSName());
                out.append(' ').append(event.getString("text")).append('\n');
            }
        }
        System.out.print(out);
    }
}
