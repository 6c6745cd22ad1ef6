import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import jdk.jfr.Configuration;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;

/**
 * Shop OUT ROUNDS [PERCENT]: a server on loopback whose two endpoints burn CPU in different methods on one
 * pool, with its own clients. Chunks end in the middle of requests. PERCENT more work goes into price().
 */
public class Shop {
    @Name("web.Request")
    static class Request extends Event {
        String path;
        int round;
    }

    static final int STEPS = 6_000_000;
    static volatile long sink;

    static long price(long steps) {
        long value = sink;
        for (long i = 0; i < steps; i++)
            value = (value ^ value >>> 29) * 31 + i;
        return value;
    }

    static long tax(long steps) {
        long value = sink;
        for (long i = 0; i < steps; i++)
            value = (value ^ value >>> 27) * 33 + i;
        return value;
    }

    static long rank(long steps) {
        long value = sink;
        for (long i = 0; i < steps; i++)
            value = (value ^ value >>> 31) * 17 + i;
        return value;
    }

    static void serve(String path, int round, int percent) {
        Request request = new Request();
        request.begin();
        request.path = path;
        request.round = round;
        sink =
            path.equals("/checkout") ? price(STEPS * (100L + percent) / 100) + tax(STEPS) : rank(2 * STEPS);
        request.commit();
    }

    static Void visit(int port, String path, int rounds) throws Exception {
        for (int round = 0; round < rounds; round++) {
            URI address = URI.create("http://127.0.0.1:" + port + path + "?" + round);
            address.toURL().openConnection(Proxy.NO_PROXY).getInputStream().close();
        }
        return null;
    }

    public static void main(String[] arguments) throws Exception {
        int rounds = Integer.parseInt(arguments[1]);
        int percent = arguments.length > 2 ? Integer.parseInt(arguments[2]) : 0;
        HttpServer server =
            HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        ExecutorService pool = Executors.newFixedThreadPool(3);
        server.setExecutor(pool);
        server.createContext("/", exchange -> {
            URI address = exchange.getRequestURI();
            serve(address.getPath(), Integer.parseInt(address.getQuery()), percent);
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.start();
        int port = server.getAddress().getPort();
        visit(port, "/checkout", 3);
        visit(port, "/search", 3);
        ExecutorService clients = Executors.newFixedThreadPool(2);
        try (Recording recording = new Recording(Configuration.getConfiguration("profile"))) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(2));
            recording.start();
            List<Future<Void>> visits = new ArrayList<>();
            for (String path : List.of("/checkout", "/search"))
                visits.add(clients.submit(() -> visit(port, path, rounds)));
            for (int i = 0; i < 2; i++) {
                Thread.sleep(300);
                try (Recording rotation = new Recording()) {
                    rotation.start();
                }
            }
            for (Future<Void> visit : visits)
                visit.get();
            recording.stop();
            recording.dump(Path.of(arguments[0]));
        } finally {
            server.stop(0);
            pool.shutdown();
            clients.shutdown();
        }
    }
}
