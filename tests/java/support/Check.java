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

    private Check() {}

    /** The first argument names classes, with plus signs between them. Any others choose methods. */
    public static void main(String[] args) throws Throwable {
        List<String> chosen = Arrays.asList(args).subList(1, args.length);
        List<Method> methods = new ArrayList<>();
        for (String name : args[0].split("\\+")) {
            Arrays.stream(Class.forName(name).getDeclaredMethods())
                .sorted(Comparator.comparing(Method::getName))
                .forEach(methods::add);
        }
        int ran = 0;
        for (Method method : methods) {
            if (!method.getName().startsWith("test") ||
                !(chosen.isEmpty() || chosen.contains(method.getName())))
                continue;
            long start = System.nanoTime();
            method.setAccessible(true);
            try {
                method.invoke(null);
            } catch (InvocationTargetException e) {
                e.getCause().printStackTrace();
                System.exit(1);
            }
            System.out.printf("ok %s (%d ms)%n", method.getName(), (System.nanoTime() - start) / 1_000_000);
            ran++;
        }
        that(ran > 0, "no test ran");
        that(!osThreadNames().contains("JFR Recorder Th"), "HotSpot's recorder has started");
        System.exit(0);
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
        for (long deadline = System.nanoTime() + 120_000_000_000L; !condition.call(); Thread.sleep(20))
            that(System.nanoTime() < deadline, "never happened: " + what);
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
