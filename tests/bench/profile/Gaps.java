import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** As gaps.c. */
public class Gaps {
    static long lost(int depth, long span) {
        if (depth > 0) {
            return lost(depth - 1, span);
        }
        long lost = 0;
        for (long last = System.nanoTime(), end = last + span, now; last < end; last = now) {
            now = System.nanoTime();
            lost += now - last > 1000 && now - last < 1_000_000 ? now - last : 0;
        }
        return lost;
    }

    /** Without the compilers, whose work is the start-up's. */
    static long others() throws Exception {
        long total = 0;
        Path self = Path.of("/proc/thread-self").toRealPath().getFileName();
        try (var tasks = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
            for (Path task : tasks) {
                try {
                    if (!task.endsWith(self) &&
                        !Files.readString(task.resolve("comm")).contains("Compiler")) {
                        total += Long.parseLong(Files.readString(task.resolve("schedstat")).split(" ")[0]);
                    }
                } catch (java.io.IOException ended) {
                    continue;
                }
            }
        }
        return total;
    }

    public static void main(String[] arguments) throws Exception {
        long span = 2_000_000_000L;
        others();
        for (int i = 0; i < 100; i++) {
            lost(20, span / 200);
        }
        long before = others();
        long[] windows = new long[40];
        for (int i = 0; i < windows.length; i++) {
            windows[i] = lost(20, span / windows.length);
        }
        java.util.Arrays.sort(windows);
        long lost = windows[windows.length / 4] * windows.length;
        System.out.printf(Locale.ROOT, "interrupted %f%nothers %f%n", 100.0 * lost / span,
                          100.0 * Math.abs(others() - before) / span);
    }
}
