package jfrcore;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

/** Loads the library that this jar holds, from a program or as {@code -javaagent:jfrcore.jar=OPTIONS}. */
public final class Jfrcore {
    private static final int DONE = 0, BAD_OPTION = 2; // as jni/agent/agent.c has them

    private static boolean isLoading; // tells the library to wait for its options
    private static boolean isLoaded;

    private Jfrcore() {}

    private static native int start(byte[] options);

    /**
     * Puts jfrcore under {@code jdk.jfr}. Call it before the first use of that. It may be called again, and
     * each
     * {@code start} starts a recording.
     *
     * @param options as for {@code -agentpath}; may be null
     * @return false if the recording cannot start, or if jfrcore stands aside and none was asked for;
     *     standard error says why
     * @throws IllegalArgumentException if an option is wrong
     * @throws UnsatisfiedLinkError if the library cannot be loaded
     */
    public static synchronized boolean load(String options) {
        if (!isLoaded)
            loadLibrary();
        isLoaded = true;
        if (options != null && options.indexOf('\0') >= 0)
            throw new IllegalArgumentException("jfrcore's options cannot hold a zero character");
        int outcome = start(((options == null ? "" : options) + '\0').getBytes(StandardCharsets.UTF_8));
        if (outcome == BAD_OPTION)
            throw new IllegalArgumentException("jfrcore refuses the options '" + options +
                                               "': standard error says why");
        return outcome == DONE;
    }

    /** A wrong option stops the JVM, as with {@code -agentpath}. Nothing else does. */
    public static void premain(String options) {
        try {
            load(options);
        } catch (IllegalArgumentException alreadyLogged) {
            System.exit(1);
        } catch (UnsatisfiedLinkError e) {
            System.err.println("[jfrcore][error] " + e.getMessage());
        }
    }

    public static void agentmain(String options) {
        if (!load(options))
            throw new IllegalStateException("jfrcore cannot record: the JVM's standard error says why");
    }

    private static void loadLibrary() {
        String system = System.getProperty("os.name"),
               cpu = System.getProperty("os.arch").replace("amd64", "x86_64");
        Path folder = Paths.get(System.getProperty("jfrcore.tmpdir", System.getProperty("java.io.tmpdir")))
                          .toAbsolutePath();
        InputStream library = system.equals("Linux")
                                  ? Jfrcore.class.getResourceAsStream("linux-" + cpu + "/libjfrcore.so")
                                  : null;
        if (library == null)
            throw new UnsatisfiedLinkError("this jar has no jfrcore for " + system + " on " + cpu);
        try (InputStream in = library) {
            Path copy =
                Files.createTempFile(folder, "libjfrcore.so.", ""); // jfrc attach knows it by that name
            try {
                fill(copy, in);
                isLoading = true;
                System.load(copy.toString());
            } finally {
                isLoading = false;
                copy.toFile().delete();
            }
        } catch (IOException | UnsatisfiedLinkError e) {
            throw(UnsatisfiedLinkError) new UnsatisfiedLinkError(
                "cannot load jfrcore's library through " + folder + " (" + e +
                "). If that is mounted noexec, read-only or full, "
                +
                "name another folder with -Djfrcore.tmpdir=DIR, or use -agentpath with the library from the archive")
                .initCause(e);
        }
    }

    /** Not Files.copy(), which would make the file anew, under a name that others have seen by then. */
    private static void fill(Path file, InputStream in) throws IOException {
        try (OutputStream out = Files.newOutputStream(file)) {
            byte[] piece = new byte[1 << 16];
            for (int count; (count = in.read(piece)) > 0;)
                out.write(piece, 0, count);
        }
    }
}
