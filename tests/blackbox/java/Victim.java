import java.io.RandomAccessFile;
import java.lang.reflect.Field;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.AnnotationElement;
import jdk.jfr.Event;
import jdk.jfr.EventFactory;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.StackTrace;
import jdk.jfr.ValueDescriptor;

/**
 * Victim CHURN PAUSE_US: victim.c in Java. It exits when its input ends, and crashes if that has the letter s
 * (a fault in native code) or o (out of memory). At h it halts.
 */
public final class Victim {
    static final int WORKERS = 3;
    static final int TRACED_PERIOD = 16;

    @Name("test.Plain")
    @StackTrace(false)
    static final class Plain extends Event {
        int worker, number;
        String text;
    }

    @Name("test.Traced")
    static final class Traced extends Event {
        int worker, number;
        String text;
    }

    /** Held for a new type or thread, which a halting VM no longer tells agents about. */
    private static final Semaphore NOVELTY = new Semaphore(WORKERS);

    private static LongBuffer ledger;
    private static long pauseNanos;

    private Victim() {}

    static LongBuffer mapLedger(Path directory) throws Exception {
        try (RandomAccessFile file = new RandomAccessFile(directory.resolve("ledger").toFile(), "rw")) {
            return file.getChannel()
                .map(FileChannel.MapMode.READ_WRITE, 0, 8 * WORKERS)
                .order(ByteOrder.nativeOrder())
                .asLongBuffer();
        }
    }

    static String text(int worker, int number) {
        return new StringBuilder("the text of worker ")
            .append(worker)
            .append(", number ")
            .append(number / 3)
            .toString();
    }

    private static void even(Event event) {
        event.commit();
    }

    private static void odd(Event event) {
        event.commit();
    }

    private static void commitNewType(int worker, int number) {
        Event event =
            EventFactory
                .create(
                    List.of(new AnnotationElement(Name.class, "test.Late".concat(Integer.toString(number)))),
                    List.of(new ValueDescriptor(int.class, "worker"),
                            new ValueDescriptor(int.class, "number"),
                            new ValueDescriptor(String.class, "text")))
                .newEvent();
        event.set(0, worker);
        event.set(1, number);
        event.set(2, text(worker, number));
        event.commit();
    }

    private static void commit(int worker, int number) {
        if (number % TRACED_PERIOD == 0) {
            Traced event = new Traced();
            event.worker = worker;
            event.number = number;
            event.text = text(worker, number);
            if (number / TRACED_PERIOD % 2 == 0)
                even(event);
            else
                odd(event);
        } else if (worker == 0 && number % 256 == 1 && number / 256 < 8) {
            NOVELTY.acquireUninterruptibly();
            commitNewType(worker, number);
            NOVELTY.release();
        } else {
            Plain event = new Plain();
            event.worker = worker;
            event.number = number;
            event.text = text(worker, number);
            event.commit();
        }
    }

    /** Threads come and go: each starts its successor. */
    private static void startWorker(int worker) {
        NOVELTY.acquireUninterruptibly();
        Thread thread = new Thread(() -> {
            for (int i = 0; i < 1024; i++) {
                int number = (int) ledger.get(worker);
                commit(worker, number);
                if (i == 0)
                    NOVELTY.release();
                java.lang.invoke.VarHandle.fullFence();
                ledger.put(worker, number + 1);
                if (pauseNanos > 0 && i % 32 == 31)
                    LockSupport.parkNanos(pauseNanos);
            }
            startWorker(worker);
        }, "worker-".concat(Integer.toString(worker)));
        thread.setDaemon(true);
        thread.start();
    }

    private static void churn(String what) {
        for (int round = 0; !what.equals("none"); round++) {
            try (Recording recording = new Recording()) {
                if (what.equals("stop"))
                    recording.setDestination(Path.of("stop" + round + ".jfr"));
                recording.start();
                LockSupport.parkNanos(5_000_000);
                if (what.equals("dump"))
                    recording.dump(Path.of("dump" + round + ".jfr"));
                recording.stop();
            } catch (Exception theRecorderHasShutDown) {
                return;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        ledger = mapLedger(Path.of("."));
        pauseNanos = 1000 * Long.parseLong(args[1]);
        for (int worker = 0; worker < WORKERS; worker++)
            startWorker(worker);
        Thread churner = new Thread(() -> churn(args[0]));
        churner.setDaemon(true);
        churner.start();

        int order = System.in.read();
        if (order == 's') {
            Field unsafe = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            unsafe.setAccessible(true);
            ((sun.misc.Unsafe) unsafe.get(null)).freeMemory(8);
        } else if (order == 'o') {
            System.out.println(new long[1 << 28].length);
        } else if (order == 'h') {
            for (int held = 0; held < WORKERS; held++)
                NOVELTY.acquireUninterruptibly();
            Runtime.getRuntime().halt(0);
        }
        System.exit(0);
    }
}
