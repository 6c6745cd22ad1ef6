import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;

/** An agent that moves a method's lines, and runs the old code while that is under way. */
public class HotSwap implements ClassFileTransformer {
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
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain,
                            byte[] bytes) {
        if (old == null || !name.equals("Version0"))
            return null;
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
            recording.start();
            for (round = 1; round <= 10; round++) {
                Version0.run();
                instrumentation.retransformClasses(Version0.class);
            }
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
