import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Configuration;
import jdk.jfr.EventType;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Recording;

/** Everything OUT: does a little of all that the views show, and records it in two chunks. */
public class Everything {
    static final List<Object> kept = new ArrayList<>();
    static volatile Object sink;

    static class Finalized {
        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            sink = null;
        }
    }

    /** So that there is an agent to list. */
    public static void premain(String options) {}

    public static void main(String[] arguments) throws Exception {
        try (Recording recording = new Recording(settings())) {
            recording.setName("everything");
            recording.start();
            work(1);
            try (Recording rotation = new Recording()) {
                rotation.start();
            }
            work(2);
            recording.stop();
            recording.dump(Path.of(arguments[0]));
        }
    }

    static Map<String, String> settings() throws Exception {
        Map<String, String> settings = new HashMap<>(Configuration.getConfiguration("profile").getSettings());
        settings.replaceAll((key, value) -> key.endsWith("#threshold") ? "0 ms" : value);
        settings.replaceAll(
            (key, value) -> key.endsWith("#period") && value.endsWith(" s") ? "200 ms" : value);
        settings.put("jdk.CPULoad#period", "200 ms");
        for (EventType type : FlightRecorder.getFlightRecorder().getEventTypes()) {
            if (!type.getName().matches(
                    ".*(Z|Shenandoah|G1|Promote|TLAB|Inlining|Flush|AfterGC|Continuation).*")) {
                settings.put(type.getName() + "#enabled", "true");
            }
        }
        settings.put("jdk.ObjectAllocationInNewTLAB#enabled", "true");
        settings.put("jdk.ObjectAllocationOutsideTLAB#enabled", "true");
        settings.put("jdk.MethodTiming#filter", "Everything::compute;Everything::fail");
        settings.put("jdk.MethodTrace#filter", "Everything::fail");
        settings.put("jdk.DeprecatedInvocation#level", "forRemoval");
        return settings;
    }

    @SuppressWarnings("removal")
    static void work(int round) throws Exception {
        Object lock = new Object();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            threads.add(new Thread(() -> contend(lock), "worker-" + round + "-" + i));
            threads.get(i).start();
        }
        for (int i = 0; i < 30; i++) {
            compute();
            fail(i);
            kept.add(i % 2 == 0 ? new byte[300_000] : new long[20_000]);
            sink = new Finalized();
        }
        transfer(round);
        pin();
        sink = System.getSecurityManager();
        System.gc();
        for (Thread thread : threads) {
            thread.join();
        }
        LockSupport.parkNanos(2_000_000);
        Thread.sleep(210);
    }

    static void contend(Object lock) {
        for (int i = 0; i < 5; i++) {
            synchronized (lock) {
                compute();
            }
        }
    }

    static void compute() {
        Map<String, Integer> counts = new HashMap<>();
        for (long end = System.nanoTime() + 10_000_000; System.nanoTime() < end;) {
            counts.merge("key" + end % 977 + counts.size() % 500, 1, Integer::sum);
        }
        sink = counts;
    }

    static void fail(int i) {
        try {
            if (i % 7 == 0) {
                throw new AssertionError("seventh");
            }
            sink = Integer.parseInt("x" + i % 3);
        } catch (NumberFormatException | AssertionError expected) {
            sink = expected;
        }
    }

    static void transfer(int round) throws IOException {
        try (FileOutputStream out = new FileOutputStream("data" + round)) {
            out.write(new byte[50_000 * round]);
        }
        try (FileInputStream in = new FileInputStream("data" + round)) {
            sink = in.readAllBytes();
        }
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket server = new ServerSocket(0, 1, loopback);
             Socket client = new Socket(loopback, server.getLocalPort()); Socket served = server.accept()) {
            client.getOutputStream().write(new byte[3000]);
            sink = served.getInputStream().readNBytes(3000);
        }
        try {
            System.load(Path.of("data" + round).toAbsolutePath().toString());
        } catch (UnsatisfiedLinkError expected) {
            sink = expected;
        }
    }

    /** A virtual thread that sleeps in a class's initialiser is pinned on every JDK that has them. */
    static class Pinning {
        static {
            LockSupport.parkNanos(25_000_000);
        }
    }

    static void pin() throws Exception {
        if (Runtime.version().feature() >= 21) {
            ExecutorService executor =
                (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
            executor.submit((Callable<Object>) Pinning::new).get();
            executor.shutdown();
        }
    }
}
