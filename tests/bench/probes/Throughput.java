import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.Map;

/** Calls, allocates, locks and notifies for as many milliseconds as each line asks, and prints its speed. */
public class Throughput {
    static final class Account {
        long balance;
        long[] history;

        synchronized void add(long amount) {
            balance += amount;
            history = new long[] {balance, amount};
            notifyAll();
        }
    }

    static final Map<Integer, Account> ACCOUNTS = new HashMap<>();
    static final int BATCH = 1000;

    static void batch(int seed) {
        for (int i = 0; i < BATCH; i++)
            ACCOUNTS.computeIfAbsent((seed + i * 31) & 1023, key -> new Account()).add(i);
    }

    static double operationsPerSecond(long milliseconds) {
        long start = System.nanoTime(), elapsed;
        int batches = 0;
        do
            batch(batches++);
        while ((elapsed = System.nanoTime() - start) < milliseconds * 1_000_000);
        return 1e9 * batches * BATCH / elapsed;
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = in.readLine()) != null;)
            System.out.println(operationsPerSecond(Long.parseLong(line)));
    }
}
