import java.lang.invoke.CallSite;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import jdk.internal.org.objectweb.asm.Attribute;
import jdk.internal.org.objectweb.asm.ClassReader;
import jdk.internal.org.objectweb.asm.ClassVisitor;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.FieldVisitor;
import jdk.internal.org.objectweb.asm.Handle;
import jdk.internal.org.objectweb.asm.MethodVisitor;
import jdk.internal.org.objectweb.asm.Opcodes;
import jdk.internal.org.objectweb.asm.Type;

/**
 * Backport OUT IN...: rewrites the tests' classes, which are written for Java 11, so that JDK 8 runs them. A
 * call of a method that came later goes to the one in Since9 that is named OWNER_NAME.
 */
public class Backport extends ClassVisitor implements Opcodes {
    static final int VERSION_AT = 7;

    Backport(ClassWriter out) {
        super(ASM5, out);
    }

    public static void main(String[] args) throws Exception {
        for (String folder : Arrays.asList(args).subList(1, args.length)) {
            for (Path file : Files.newDirectoryStream(Paths.get(folder), "*.class")) {
                byte[] bytes = Files.readAllBytes(file);
                if (bytes[VERSION_AT] > 55)
                    continue;
                bytes[VERSION_AT] = V1_8;
                ClassWriter out = new ClassWriter(0);
                new ClassReader(bytes).accept(new Backport(out), 0);
                Files.write(Paths.get(args[0]).resolve(file.getFileName()), out.toByteArray());
            }
        }
    }

    /** There are no nests, so what nested classes share is not private. */
    @Override
    public void visitAttribute(Attribute nest) {}

    static int opened(int access) {
        return (access & ACC_SYNTHETIC) == 0 ? access & ~ACC_PRIVATE : access;
    }

    @Override
    public FieldVisitor visitField(int access, String name, String type, String signature, Object value) {
        return super.visitField(opened(access), name, type, signature, value);
    }

    static boolean exists(String owner, String name, String descriptor) {
        try {
            return Arrays.stream(Class.forName(owner.replace('/', '.')).getMethods())
                .anyMatch(method
                          -> method.getName().equals(name) &&
                                 Type.getMethodDescriptor(method).equals(descriptor));
        } catch (ClassNotFoundException e) {
            return false;
        }
    }

    /** Null if the call is to stay. A test that has one that JDK 8 lacks must skip it there. */
    static Method replacement(String owner, String name, String descriptor, boolean isStatic) {
        String wanted = owner.replaceAll(".*[/$]", "") + "_" + name;
        int count = Type.getArgumentTypes(descriptor).length + (isStatic ? 0 : 1);
        return Arrays.stream(Since9.class.getMethods())
            .filter(method
                    -> method.getName().equals(wanted) &&
                           (method.isVarArgs() || method.getParameterCount() == count))
            .filter(method -> owner.startsWith("java/") && !exists(owner, name, descriptor))
            .findFirst()
            .orElse(null);
    }

    static Handle handleOf(Method method) {
        return new Handle(H_INVOKESTATIC, "Since9", method.getName(), Type.getMethodDescriptor(method));
    }

    static Handle bootstrap(String name, Class<?>... extra) {
        MethodType type =
            MethodType.methodType(CallSite.class, MethodHandles.Lookup.class, String.class, MethodType.class);
        return new Handle(H_INVOKESTATIC, "Since9", name,
                          type.appendParameterTypes(extra).toMethodDescriptorString());
    }

    /** Since9 has a plain value for each of these. */
    static String erased(String descriptor) {
        return descriptor.replaceAll("Ljava/lang/(ProcessHandle|Runtime\\$Version);", "Ljava/lang/Long;");
    }

    @Override
    public MethodVisitor visitMethod(int access, String name, String type, String signature,
                                     String[] thrown) {
        return new MethodVisitor(ASM5,
                                 super.visitMethod(opened(access), name, erased(type), signature, thrown)) {
            @Override
            public void visitMethodInsn(int opcode, String owner, String name, String descriptor,
                                        boolean isInterface) {
                Method other = replacement(owner, name, descriptor, opcode == INVOKESTATIC);
                String whole =
                    opcode == INVOKESTATIC ? descriptor : "(L" + owner + ";" + descriptor.substring(1);
                if (owner.equals("java/lang/ClassLoader") && name.equals("<init>") &&
                    descriptor.startsWith("(Ljava/lang/String;")) {
                    super.visitInsn(SWAP); // a loader has no name
                    super.visitInsn(POP);
                    super.visitMethodInsn(opcode, owner, name, "(Ljava/lang/ClassLoader;)V", false);
                } else if (other == null)
                    super.visitMethodInsn(opcode, owner, name, erased(descriptor), isInterface);
                else
                    super.visitInvokeDynamicInsn(name, erased(whole),
                                                 bootstrap("link", java.lang.invoke.MethodHandle.class),
                                                 handleOf(other));
            }

            @Override
            public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap,
                                               Object... arguments) {
                for (int i = 0; i < arguments.length; i++) {
                    Handle target = arguments[i] instanceof Handle ? (Handle) arguments[i] : null;
                    Method other = target == null
                                       ? null
                                       : replacement(target.getOwner(), target.getName(), target.getDesc(),
                                                     target.getTag() == H_INVOKESTATIC);
                    if (other != null)
                        arguments[i] = handleOf(other);
                    else if (arguments[i] instanceof Type)
                        arguments[i] = Type.getType(erased(((Type) arguments[i]).getDescriptor()));
                }
                boolean joins = name.equals("makeConcatWithConstants");
                super.visitInvokeDynamicInsn(
                    name, descriptor, joins ? bootstrap("concat", String.class, Object[].class) : bootstrap,
                    arguments);
            }
        };
    }
}
