import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.concurrent.locks.LockSupport;
import jdk.internal.org.objectweb.asm.ClassReader;
import jdk.internal.org.objectweb.asm.ClassVisitor;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.MethodVisitor;
import jdk.internal.org.objectweb.asm.Opcodes;
import jdk.jfr.Recording;

/**
 * An agent that makes Unsafe.park a Java method, as detectors of blocking calls do; and a program that
 * parks.
 */
public class ParkWrapper implements ClassFileTransformer, Opcodes {
    static final String OWNER = "jdk/internal/misc/Unsafe", PREFIX = "detector$", TYPE = "(ZJ)V";

    public static void premain(String options, Instrumentation instrumentation) throws Exception {
        ParkWrapper self = new ParkWrapper();
        instrumentation.addTransformer(self, true);
        instrumentation.setNativeMethodPrefix(self, PREFIX);
        instrumentation.retransformClasses(Class.forName(OWNER.replace('/', '.')));
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain,
                            byte[] bytes) {
        if (!OWNER.equals(name))
            return null;
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        new ClassReader(bytes).accept(new ClassVisitor(ASM6, writer) {
            @Override
            public MethodVisitor visitMethod(int flags, String method, String type, String signature,
                                             String[] thrown) {
                boolean isPark = method.equals("park");
                return super.visitMethod(isPark ? ACC_PRIVATE | ACC_FINAL | ACC_NATIVE : flags,
                                         isPark ? PREFIX + method : method, type, signature, thrown);
            }
        }, 0);
        MethodVisitor park = writer.visitMethod(ACC_PUBLIC, "park", TYPE, null, null);
        int slot = 0;
        for (int load : new int[] {ALOAD, ILOAD, LLOAD})
            park.visitVarInsn(load, slot++);
        park.visitMethodInsn(INVOKESPECIAL, OWNER, PREFIX + "park", TYPE, false);
        park.visitInsn(RETURN);
        park.visitMaxs(0, 0);
        return writer.toByteArray();
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 2; round++) {
            try (Recording recording = new Recording()) {
                recording.enable("jdk.ThreadPark").withoutThreshold();
                recording.start();
                LockSupport.parkNanos(1_000_000);
                recording.dump(Path.of("a.jfr"));
            }
        }
    }
}
