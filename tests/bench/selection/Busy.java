import java.nio.file.Path;
import java.time.Duration;
import jdk.jfr.Configuration;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;

/** Busy OUT REQUESTS: a recording that is nearly all tiny requests, which is the worst case for --during. */
public class Busy {
    @Name("web.Request")
    static class Request extends Event {
        String path;
    }

    static volatile long sink;

    static void serve(int requests) {
        for (int i = 0; i < requests; i++) {
            Request request = new Request();
            request.begin();
            request.path = i % 3 == 0 ? "/checkout" : "/search";
            for (int step = 0; step < 200; step++)
                sink += step;
            request.commit();
        }
    }

    public static void main(String[] arguments) throws Exception {
        try (Recording recording = new Recording(Configuration.getConfiguration("profile"))) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(1));
            recording.start();
            for (int i = 0; i < 8; i++) {
                Thread thread = new Thread(() -> serve(Integer.parseInt(arguments[1]) / 8));
                thread.start();
                thread.join();
            }
            recording.stop();
            recording.dump(Path.of(arguments[0]));
        }
    }
}
