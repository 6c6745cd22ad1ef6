import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Field;
import java.nio.LongBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Random;
import java.util.concurrent.FutureTask;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;

/** Service LIFE: service.c in Java. It also takes the lines record, sleep 1 MS, and halt. */
public final class Service {
    @Name("test.Request")
    static final class Request extends Event {
        int life, number;
        long endMicros;
        String text;
    }

    private static final Random RANDOM = new Random(1);
    private static int life, count;

    private Service() {}

    private static void serveOne(long millis, String text) {
        Request request = new Request();
        long began = System.nanoTime();
        request.begin();
        for (long end = System.nanoTime() + millis * 1_000_000, left; (left = end - System.nanoTime()) > 0;)
            java.util.concurrent.locks.LockSupport.parkNanos(left);
        Instant now = Instant.now();
        request.end();
        if (System.nanoTime() - began > (millis + 200) * 1_000_000) {
            serveOne(millis, text);
            return;
        }
        request.endMicros = now.getEpochSecond() * 1_000_000 + now.getNano() / 1000;
        request.life = life;
        request.number = count++;
        request.text = text;
        request.commit();
    }

    private static String noise(int length) {
        char[] text = new char[length];
        for (int i = 0; i < length; i++)
            text[i] = (char) ('!' + RANDOM.nextInt(90));
        return new String(text);
    }

    private static void serve() throws Exception {
        LongBuffer ledger = Victim.mapLedger(Path.of("."));
        for (System.out.println("ok");; ledger.put(0, count)) {
            serveOne(count % 16 == 0 ? 1 : 0, noise(100));
            java.lang.invoke.VarHandle.fullFence();
        }
    }

    private static void obey(String order, int times, int millis) throws Exception {
        for (int i = 0; i < times; i++) {
            if (order.equals("sleep"))
                Thread.sleep(millis);
            else if (order.equals("flood"))
                serveOne(i % 16 == 0 ? 1 : 0, noise(1000));
            else
                serveOne(millis, Thread.currentThread().getName());
        }
        if (order.equals("serve"))
            serve();
        if (order.equals("record"))
            new Recording().start();
        if (order.equals("halt"))
            Runtime.getRuntime().halt(0);
        if (order.equals("fault")) {
            Field unsafe = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            unsafe.setAccessible(true);
            ((sun.misc.Unsafe) unsafe.get(null)).freeMemory(8);
        }
    }

    public static void main(String[] args) throws Exception {
        life = Integer.parseInt(args[0]);
        Thread thread = new Thread(new FutureTask<>(Service::listen), "life-".concat(args[0]));
        thread.start();
    }

    private static Void listen() throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null; System.out.println("ok")) {
            String[] words = line.concat(" 0 0").split(" ");
            obey(words[0], Integer.parseInt(words[1]), Integer.parseInt(words[2]));
        }
        return null;
    }
}
