import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import jdk.jfr.Configuration;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.StackTrace;

/**
 * Workload stacks|events|chunks MEGABYTES SOURCE OUT: compiles SOURCE again and again until the recording
 * has that size. "stacks" records allocations, so most bytes are deep, distinct stack traces. "events" adds
 * small events instead, so most bytes are events. "chunks" ends a chunk five times a second, so most bytes
 * are what every chunk repeats. All have execution samples.
 */
public class Workload {
    @Name("bench.Request")
    @StackTrace(false)
    static class Request extends Event {
        String path;
        long bytes;
        int status;
        double load;
    }

    public static void main(String[] arguments) throws Exception {
        boolean wantsStacks = arguments[0].equals("stacks");
        long wantedBytes = Long.parseLong(arguments[1]) * 1_000_000;
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null);
        JavaFileManager discarding = discardOutput(files);

        try (Recording recording = new Recording(Configuration.getConfiguration("profile"))) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(1));
            if (wantsStacks) {
                recording.enable("jdk.ObjectAllocationInNewTLAB").withStackTrace();
            }
            recording.start();
            for (long rotated = System.nanoTime(); recording.getSize() < wantedBytes;) {
                compiler
                    .getTask(null, discarding, null, List.of("-proc:none"), null,
                             files.getJavaFileObjects(arguments[2]))
                    .call();
                commitRequests(arguments[0].equals("events") ? 20_000 : 0);
                if (arguments[0].equals("chunks") && System.nanoTime() - rotated > 200_000_000) {
                    recording.copy(true).close();
                    rotated = System.nanoTime();
                }
            }
            recording.stop();
            recording.dump(Path.of(arguments[3]));
        }
    }

    private static void commitRequests(int count) {
        for (int i = 0; i < count; i++) {
            Request request = new Request();
            request.begin();
            request.path = "/item/" + i % 977;
            request.bytes = i * 7919L;
            request.status = i % 50 == 0 ? 500 : 200;
            request.load = i / 7.0;
            request.commit();
        }
    }

    private static JavaFileManager discardOutput(JavaFileManager files) {
        JavaFileObject nowhere = new SimpleJavaFileObject(URI.create("null:/"), JavaFileObject.Kind.CLASS) {
            @Override
            public OutputStream openOutputStream() {
                return OutputStream.nullOutputStream();
            }
        };
        return new ForwardingJavaFileManager<>(files) {
            @Override
            public JavaFileObject getJavaFileForOutput(Location location, String name,
                                                       JavaFileObject.Kind kind, FileObject sibling) {
                return nowhere;
            }
        };
    }
}
