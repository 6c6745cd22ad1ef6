import java.io.FileOutputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import jdk.jfr.Recording;

/** A Java agent, and a program that has it retransform and redefine what the recorder has instrumented. */
public class RetransformingAgent {
    private static Instrumentation instrumentation;
    static volatile boolean makesErrors;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
        given.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain,
                                    byte[] bytes) {
                if (makesErrors)
                    new Error(name); // which records jdk.JavaErrorThrow
                return old != null ? bytes.clone() : null;
            }
        }, true);
    }

    static void work(String file) throws Exception {
        App.commit(1);
        try (FileOutputStream out = new FileOutputStream(file)) {
            out.write(1);
        }
    }

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.FileWrite").withoutThreshold();
            recording.start();
            work("before");
            instrumentation.retransformClasses(App.Step.class, FileOutputStream.class, App.class,
                                               Class.forName("jdk.jfr.internal.JVM"));
            work("retransformed");
            byte[] bytes = App.class.getResourceAsStream("App.class").readAllBytes();
            instrumentation.redefineClasses(new ClassDefinition(App.class, bytes));
            work("redefined");
            recording.dump(Path.of(args[0]));
        }
    }
}
