import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A process that a test starts, with its two outputs merged. */
public final class Child implements AutoCloseable {
    public static final String LIBRARY = System.getProperty("test.library");
    private static final String HOME = System.getProperty("java.home").replaceAll("/jre$", "");
    /** For tests without hot loops, in whose short-lived JVMs C2 would take half of the time. */
    private static final boolean SPARES_COMPILER = Boolean.getBoolean("test.cold");

    public final Process process;
    private final Path log = Recordings.scratch("output.txt");

    public Child(List<String> command) throws IOException {
        ProcessBuilder builder =
            new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
        builder.environment().put("LC_ALL", "C.UTF-8");
        process = builder.directory(log.getParent().toFile()).start();
    }

    public static String agent(String options) {
        return "-agentpath:" + LIBRARY + (options.isEmpty() ? "" : "=" + options);
    }

    public static Child tool(String name, String... args) throws IOException {
        return toolOf(HOME, name, args);
    }

    private static Child toolOf(String home, String name, String... args) throws IOException {
        List<String> command = new ArrayList<>(List.of(home + "/bin/" + name));
        if (SPARES_COMPILER)
            command.add((name.equals("java") ? "" : "-J") + "-XX:TieredStopAtLevel=1");
        command.addAll(List.of(args));
        return new Child(command);
    }

    /** For the tests' classes that run without jfrcore: the JDK's default VM, and not an emulated one. */
    public static Child defaultJava(String... args) throws IOException {
        return javaOf(Check.EMULATED ? System.getenv("JFRC_TEST_HOST_JDK") : HOME, args);
    }

    private static Child javaOf(String home, String... args) throws IOException {
        List<String> all = new ArrayList<>(List.of(
            "-cp",
            System.getProperty("java.class.path") + (Check.JDK == 8 ? ":" + HOME + "/lib/tools.jar" : ""),
            "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir")));
        all.addAll(List.of(args));
        return toolOf(home, "java", all.toArray(new String[0]));
    }

    /** The same kind of VM as this one. */
    public static Child java(String... args) throws IOException {
        List<String> all = new ArrayList<>(Check.ZERO ? List.of("-zero") : List.of());
        if (Check.JDK >= 25)
            all.add("--enable-native-access=ALL-UNNAMED"); // or System.loadLibrary warns
        all.addAll(List.of(args));
        return javaOf(HOME, all.toArray(new String[0]));
    }

    public Path directory() {
        return log.getParent();
    }

    public String output() throws IOException {
        return new String(Files.readAllBytes(log), "UTF-8");
    }

    public Child awaitOutput(String text) throws Exception {
        Check.eventually(text, () -> !process.isAlive() || output().contains(text));
        Check.contains(output(), text);
        return this;
    }

    /** Closes its input, waits for its end, and returns its output. */
    public String finish(int expectedStatus) throws Exception {
        try (Child self = this) {
            process.getOutputStream().close();
            Check.that(process.waitFor(4 * Check.PATIENCE, TimeUnit.MINUTES),
                       "a child hangs: " + self.output());
            Check.that(process.exitValue() == expectedStatus,
                       "status " + process.exitValue() + ": " + output());
            return output();
        }
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }
}
