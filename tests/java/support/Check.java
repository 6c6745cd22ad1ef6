import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Assertions, and a runner for the static methods of a class whose names start with "test". */
public final class Check {
    public static final int JDK = Runtime.version().feature();
    public static final boolean ZERO = System.getProperty("java.vm.name").contains("Zero");
    public static final boolean EMULATED = System.getenv("QEMU_LD_PREFIX") != null;
    /** How many times longer than usual something may take before it counts as hanging. */
    public static final int PATIENCE = EMULATED ? 10 : 1;

    /** Where the VM's events come from in this JVM. */
    public static final String VM_EVENTS = ZERO ? "own" : System.getProperty("test.vmevents", "hotspot");

    private static final class Skipped extends RuntimeException {
        Skipped(String why) {
            super(why);
        }
    }

    private Check() {}

    /** The first argument names classes, with plus signs between them. Any others choose methods. */
    public static void main(String[] args) throws Throwable {
        Thread.setDefaultUncaughtExceptionHandler((thread, e) -> fail(e));
        for (Method method : choose(args[0], Arrays.asList(args).subList(1, args.length))) {
            long start = System.nanoTime();
            method.setAccessible(true);
            try {
                method.invoke(null);
                System.out.printf("ok %s (%d ms)%n", method.getName(),
                                  (System.nanoTime() - start) / 1_000_000);
            } catch (InvocationTargetException e) {
                if (!(e.getCause() instanceof Skipped))
                    fail(e.getCause());
                System.out.printf("skipped %s: %s%n", method.getName(), e.getCause().getMessage());
            }
            that(!hotSpotRecordsByItself(), "HotSpot's recorder has started without us");
            that(VM_EVENTS.equals("hotspot") || !osThreadNames().contains("JFR Recorder Th"),
                 "HotSpot's recorder has started");
            that(VM_EVENTS.equals("own") || !osThreadNames().contains("jfrcore-flush") ||
                     osThreadNames().contains("jfrcore-import"),
                 "nothing is merged");
        }
        System.exit(0);
    }

    /** Fails on a name that chooses nothing, or a test could be left out unnoticed. */
    private static List<Method> choose(String classes, List<String> chosen) throws ClassNotFoundException {
        List<Method> methods = new ArrayList<>();
        for (String name : classes.split("\\+")) {
            int before = methods.size();
            Arrays.stream(Class.forName(name).getDeclaredMethods())
                .filter(method -> method.getName().startsWith("test"))
                .filter(method -> chosen.isEmpty() || chosen.contains(method.getName()))
                .sorted(Comparator.comparing(Method::getName))
                .forEach(methods::add);
            that(methods.size() > before, "no test to run in " + name);
        }
        for (String name : chosen)
            that(methods.stream().anyMatch(method -> method.getName().equals(name)), "there is no " + name);
        return methods;
    }

    /** Not exit(), which hangs in a shutdown hook. */
    private static void fail(Throwable cause) {
        cause.printStackTrace();
        ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
        Runtime.getRuntime().halt(1);
    }

    /** Ends a test that cannot run on this VM, and says so. */
    public static void skipIf(boolean condition, String why) {
        if (condition)
            throw new Skipped(why);
    }

    public static void that(boolean condition, Object what) {
        if (!condition)
            throw new AssertionError(what);
    }

    public static void equal(Object expected, Object actual) {
        if (!Objects.equals(expected, actual))
            throw new AssertionError("expected " + brief(expected) + " but got " + brief(actual));
    }

    public static void contains(String text, String part) {
        that(text.contains(part), "expected '" + part + "' in: " + text);
    }

    /** For what another thread or process does in its own time. */
    public static void eventually(String what, Callable<Boolean> condition) throws Exception {
        for (long deadline = System.nanoTime() + PATIENCE * 120_000_000_000L; !condition.call();
             Thread.sleep(20))
            that(System.nanoTime() < deadline, "never happened: " + what);
    }

    public static boolean hotSpotRecordsByItself() throws IOException {
        List<String> names = osThreadNames();
        return names.contains("JFR Recorder Th") && !names.contains("jfrcore-import");
    }

    /** The kernel keeps 15 characters of each. */
    public static List<String> osThreadNames() throws IOException {
        List<String> names = new ArrayList<>();
        for (Path task : list(Path.of("/proc/self/task"))) {
            try {
                names.add(Files.readString(task.resolve("comm"), java.nio.charset.StandardCharsets.ISO_8859_1)
                              .strip());
            } catch (IOException endedMeanwhile) {
                continue;
            }
        }
        return names;
    }

    public static List<Path> list(Path directory) throws IOException {
        try (Stream<Path> paths = Files.list(directory)) {
            return paths.sorted().collect(Collectors.toList());
        }
    }

    private static String brief(Object value) {
        String text = String.valueOf(value);
        return text.length() > 2000 ? text.substring(0, 2000) + "..." : text;
    }
}
