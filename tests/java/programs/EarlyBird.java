import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.List;
import java.util.TimeZone;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.AnnotationElement;
import jdk.jfr.EventFactory;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Name;

/**
 * A program for BackgroundTest. It is also a Java agent, which holds the start up in the middle of the front
 * end's initialisation, so that main() is sure to come first.
 */
public class EarlyBird {
    private static final Object LOCK = new Object();
    private static volatile boolean isHeld, blocks;
    private static volatile Thread[] awaited;

    public static void premain(String options, Instrumentation instrumentation) {
        instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain,
                                    byte[] bytes) {
                if ("jdk/jfr/internal/EventControl".equals(name))
                    hold();
                return null;
            }
        });
    }

    /** It keeps working, so that nobody takes it for stuck. */
    private static void hold() {
        isHeld = true;
        while (awaited == null)
            LockSupport.parkNanos(1_000_000);
        for (Thread thread : awaited) {
            while (thread.isAlive() && !isAtGate(thread))
                LockSupport.parkNanos(1_000_000);
        }
        if (blocks) {
            synchronized (LOCK) {
                isHeld = false;
            }
        }
    }

    private static boolean isAtGate(Thread thread) {
        StackTraceElement[] stack = thread.getStackTrace();
        return stack.length > 0 && (stack[0].getClassName().endsWith("JfrcoreGate") ||
                                    List.of("beforeHalt", "step").contains(stack[0].getMethodName()));
    }

    private static void useInEveryWay() throws Exception {
        System.loadLibrary("jfrcore");
        Class.forName("MixedTest"); // which loads its C half
        TimeZone.setDefault(TimeZone.getTimeZone("GMT+05:45"));
        Thread[] threads = {
            new Thread(() -> App.commit(3)),
            new Thread(() -> MixedTest.step(7, 0)),
            new Thread(() -> {
                var name = new AnnotationElement(Name.class, "app.Made");
                EventFactory.create(List.of(name), List.of()).newEvent().commit();
            }),
            new Thread(() -> {
                System.out.println(FlightRecorder.getFlightRecorder().getRecordings().get(0).getState());
            }),
        };
        for (Thread thread : threads)
            thread.start();
        awaited = threads;
        for (Thread thread : threads)
            thread.join();
        System.out.println(TimeZone.getDefault().getID());
    }

    private static void commitUnderTheLock() {
        synchronized (LOCK) {
            blocks = true;
            awaited = new Thread[0];
            App.commit(1);
            MixedTest.step(0, 0);
        }
        while (!new App.Step().isEnabled())
            LockSupport.parkNanos(1_000_000);
        App.commit(1);
        MixedTest.step(1, 0);
    }

    public static void main(String[] args) throws Exception {
        while (!isHeld)
            LockSupport.parkNanos(1_000_000);
        if (args[0].equals("use")) {
            useInEveryWay();
        } else if (args[0].equals("block")) {
            commitUnderTheLock();
        } else {
            awaited = new Thread[] {Thread.currentThread()};
            if (args[0].equals("exit"))
                System.exit(0);
        }
    }
}
