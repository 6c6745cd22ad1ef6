import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import jdk.jfr.Recording;

/** The program under agent.c, and a Java agent. */
public class Traced {
    static int seen;

    static class Target {}

    static native void exercise(Throwable exception);

    static native void finish();

    public static void premain(String options, Instrumentation instrumentation) throws Exception {
        instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain,
                                    byte[] bytes) {
                if (!"Traced$Target".equals(name))
                    return null;
                seen++;
                return bytes.clone();
            }
        }, true);
        instrumentation.retransformClasses(Target.class);
        try {
            instrumentation.retransformClasses(int.class);
        } catch (java.lang.instrument.UnmodifiableClassException expected) {
            System.out.println("transformed " + seen + " times");
        }
    }

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            recording.enable("jfrcore.JvmtiCall").withStackTrace(); // which a GC callback could not survive
            recording.start();
            try {
                exercise(new IllegalStateException("pending"));
            } catch (IllegalStateException e) {
                System.out.println("caught " + e.getMessage());
            }
            if (Runtime.version().feature() >= 21) {
                Runnable work = Thread::yield;
                ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work))
                    .join();
            }
            finish();
            recording.dump(Path.of("a.jfr"));
        }
    }
}
