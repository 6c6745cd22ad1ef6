import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Array;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import jdk.jfr.Event;
import jdk.jfr.Name;

/** Does a known amount of work for each line on standard input, and answers with a line. */
public class Workload {
    static final int HOT_CALLS = 20_000, HAND_OVERS = 10;
    static volatile Object sink;

    static class Base {
        Base(Object argument) {}
    }

    /** Has each shape of code that instrumenting must get right. */
    public static class Probed extends Base {
        Probed(boolean fails) {
            super(fails ? new StringBuilder("yes") : new Object());
            if (fails)
                throw new IllegalStateException();
        }

        static int fib(int n) {
            return n < 2 ? n : fib(n - 1) + fib(n - 2);
        }

        static long hot(long x, double y) {
            switch ((int) x & 3) {
            case 0:
                return 1;
            case 1:
                return 2;
            case 2:
                break;
            }
            switch ((int) x % 1000) {
            case 2:
                return 10;
            case 999:
                return 100;
            default:
                return (long) y;
            }
        }

        static void fail(int depth) {
            if (depth == 0)
                throw new IllegalStateException();
            fail(depth - 1);
        }
    }

    /** Is first loaded while the probes are on. */
    public static class ProbedLate implements Runnable {
        public void run() {}
    }

    static class Unused extends Event {
        static {
            System.out.println("initialised before its time");
        }
    }

    static class Item implements Cloneable {
        long first, second;

        Item copy() throws CloneNotSupportedException {
            return (Item) super.clone();
        }
    }

    static class Lock {
        synchronized void hold(Runnable body) {
            body.run();
        }
    }

    @Name("test.Tick")
    static class Tick extends Event {
        int number;
    }

    static class Ticks {
        static void commit() {
            for (int i = 0; i < 100; i++) {
                Tick tick = new Tick();
                tick.number = i;
                tick.commit();
            }
        }
    }

    static void expectFailure(Runnable body) {
        try {
            body.run();
        } catch (IllegalStateException expected) {
            return;
        }
        throw new AssertionError("nothing was thrown");
    }

    static long callMethods() {
        long sum = Probed.fib(10);
        for (int i = 0; i < HOT_CALLS; i++)
            sum += Probed.hot(i, 0.5);
        expectFailure(() -> Probed.fail(4));
        expectFailure(() -> new Probed(true));
        sink = new Probed(false);
        return sum;
    }

    /** Once from a loader that finds the hooks, and once from one that does not. */
    static void loadLate() throws Exception {
        URL[] path = {Workload.class.getProtectionDomain().getCodeSource().getLocation()};
        ClassLoader strict = new URLClassLoader(path, null) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.contains("jfrcore"))
                    throw new ClassNotFoundException(name);
                return super.loadClass(name, resolve);
            }
        };
        for (ClassLoader loader : new ClassLoader[] {new URLClassLoader(path, null), strict})
            ((Runnable) loader.loadClass("Workload$ProbedLate").getConstructor().newInstance()).run();
    }

    static void allocate() throws Exception {
        for (int i = 0; i < HOT_CALLS; i++)
            new Item().first = i; // which C2 would otherwise never allocate
        sink = new Item().copy();
        sink = Item.class.getDeclaredConstructor().newInstance();
        Item[] four = new Item[4];
        sink = four.clone();
        sink = Arrays.copyOf(four, 4);
        sink = Array.newInstance(Item.class, 4);
        sink = new Item[2][4];
    }

    static Thread blockOn(Lock lock) {
        Thread contender = new Thread(() -> lock.hold(() -> {}));
        contender.start();
        try {
            do
                Thread.sleep(5);
            while (contender.getState() != Thread.State.BLOCKED);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        return contender;
    }

    static void leaveByException(Lock lock, Thread[] contender) {
        synchronized (lock) {
            contender[0] = blockOn(lock);
            throw new IllegalStateException();
        }
    }

    static void useMonitors() throws Exception {
        Lock lock = new Lock();
        synchronized (lock) {
            for (int i = 0; i < 3; i++)
                lock.wait(7);
            for (int i = 0; i < HOT_CALLS; i++)
                lock.notify();
            for (int i = 0; i < 5; i++)
                lock.notifyAll();
        }
        Lock quiet = new Lock();
        quiet.hold(() -> quiet.notifyAll());
        Thread[] contender = new Thread[1];
        for (int i = 0; i < HAND_OVERS; i++) {
            synchronized (lock) {
                contender[0] = blockOn(lock);
            }
            contender[0].join();
            lock.hold(() -> contender[0] = blockOn(lock));
            contender[0].join();
            expectFailure(() -> leaveByException(lock, contender));
            contender[0].join();
        }
    }

    static void descend(Lock lock) {
        synchronized (lock) {
            lock.hold(() -> descend(lock));
        }
    }

    static boolean overflowsCleanly() {
        Lock lock = new Lock();
        try {
            descend(lock);
            return false;
        } catch (StackOverflowError expected) {
            return !Thread.holdsLock(lock);
        }
    }

    @SuppressWarnings("removal")
    static Object run(String command) throws Exception {
        switch (command) {
        case "methods":
            return callMethods();
        case "unused":
            return Unused.class.getName();
        case "overflow":
            return overflowsCleanly();
        case "late":
            loadLate();
            break;
        case "alloc":
            allocate();
            break;
        case "monitors":
            useMonitors();
            break;
        case "guard":
            System.setSecurityManager(new SecurityManager() {
                @Override
                public void checkPermission(java.security.Permission permission) {}

                @Override
                public void checkPackageAccess(String name) {}
            });
            break;
        case "events":
            Ticks.commit();
            break;
        }
        return Thread.currentThread().getId();
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = in.readLine()) != null;)
            System.out.println(run(line));
    }
}
