import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;

/** Planted PROBLEM OUT: records a program that has that one problem, or none, with the default settings. */
public class Planted {
    static final List<Object> kept = new ArrayList<>();
    static volatile Object sink;

    static class Ledger {
        synchronized void book() {
            rest(30);
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; arguments[0].equals("pauses") && i < 2_000_000; i++) {
            kept.add(new int[1]);
        }
        try (Recording recording = new Recording(Configuration.getConfiguration("default"))) {
            recording.enable("jdk.ExceptionStatistics")
                .withPeriod(Duration.ofMillis(200)); // the run is short
            recording.start();
            Planted.class.getDeclaredMethod(arguments[0]).invoke(null);
            recording.stop();
            recording.dump(Path.of(arguments[1]));
        }
    }

    static void rest(int ms) {
        LockSupport.parkNanos(ms * 1_000_000L);
    }

    static void repeat(Runnable step) {
        for (long end = System.nanoTime() + 2_000_000_000L; System.nanoTime() < end;) {
            step.run();
        }
    }

    static void pauses() {
        repeat(() -> {
            System.gc();
            rest(50);
        });
    }

    static void leak() {
        for (int i = 0; i < 200; i++) {
            for (int j = 0; j < 40; j++) {
                kept.add(new byte[10_000]);
                sink = new byte[10_000];
            }
            rest(10);
        }
    }

    static void lock() throws InterruptedException {
        Ledger ledger = new Ledger();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            threads.add(new Thread(() -> repeat(ledger::book)));
            threads.get(i).start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    static long checksum(long seed) {
        for (long i = 0; i < 1_000_000; i++) {
            seed = seed * 31 + (seed >>> 7) + i;
        }
        return seed;
    }

    static void hot() {
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < 2_500_000_000L) {
            sink = checksum(System.nanoTime());
        }
    }

    static void answerSlowly(ServerSocket server) {
        try (Socket socket = server.accept()) {
            while (true) {
                rest(100);
                socket.getOutputStream().write(1);
            }
        } catch (IOException closed) {
            sink = closed;
        }
    }

    static void fetch(Socket socket) {
        try {
            sink = socket.getInputStream().read();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    static void io() throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket server = new ServerSocket(0, 1, loopback);
             Socket client = new Socket(loopback, server.getLocalPort())) {
            new Thread(() -> answerSlowly(server)).start();
            repeat(() -> fetch(client));
        }
    }

    static void parse() {
        try {
            sink = Integer.parseInt("none");
        } catch (NumberFormatException failure) {
            sink = failure;
        }
    }

    static void exceptions() {
        repeat(Planted::parse);
    }

    static synchronized void serve() {
        TreeMap<String, Integer> orders = new TreeMap<>();
        for (int i = 0; i < 2000; i++) {
            orders.put("order " + i * 7919 % 2000, i);
        }
        sink = orders.toString().toUpperCase().split(",");
    }

    static void healthy() {
        repeat(() -> {
            serve();
            parse();
            rest(20);
        });
    }
}
