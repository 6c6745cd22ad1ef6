import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;

/** An agent that moves a method's lines, and runs the old code while that is under way. */
public class HotSwap implements ClassFileTransformer {
    static final int MEBIBYTE = 1 << 20;
    private static final List<byte[]> KEPT = new ArrayList<>();
    private static Instrumentation instrumentation;
    private static int round;

    @Name("test.Call")
    static class Call extends Event {
        int line;
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    static void noteCaller() {
        Call call = new Call();
        call.line = new Throwable().getStackTrace()[1].getLineNumber();
        call.commit();
        for (int i = 0; round == 1 && i < 16; i++)
            KEPT.add(new byte[MEBIBYTE + call.line]);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain,
                            byte[] bytes) {
        if (old == null || !name.equals("Version0"))
            return null;
        if (round > 1)
            Version0.run();
        String next = "Version" + round % 3;
        try {
            byte[] file = loader.getResourceAsStream(next + ".class").readAllBytes();
            return new String(file, StandardCharsets.ISO_8859_1)
                .replace(next, name)
                .getBytes(StandardCharsets.ISO_8859_1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        instrumentation.addTransformer(new HotSwap(), true);
        try (Recording recording = new Recording()) {
            recording.enable("jdk.OldObjectSample").withStackTrace();
            recording.start();
            for (round = 1; round <= Integer.parseInt(args[0]); round++) {
                Version0.run();
                instrumentation.retransformClasses(Version0.class);
            }
            System.gc();
            recording.dump(Path.of("a.jfr"));
        }
    }
}

class Version0 {
    static void run() {
        HotSwap.noteCaller();
    }
}

class Version1 {
    static void run() {
        HotSwap.noteCaller();
    }
}

class Version2 {
    static void run() {
        HotSwap.noteCaller();
    }
}
