import java.io.IOException;
import java.util.Arrays;

/** Marks [CLASS ARGUMENT...]: marks the end of start-up, and then runs that class. */
public class Marks {
    /** Waits while driver.py notes the time, CPU and memory of this process. */
    static void mark() throws IOException {
        System.out.println("mark");
        System.in.read();
    }

    /** For a second mark in the middle of the program, after -Dmarks.after milliseconds. */
    static void markLater() {
        try {
            Thread.sleep(Long.getLong("marks.after"));
            mark();
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        mark();
        if (Long.getLong("marks.after") != null)
            new Thread(Marks::markLater).start();
        if (args.length > 0)
            Class.forName(args[0])
                .getMethod("main", String[].class)
                .invoke(null, (Object) Arrays.copyOfRange(args, 1, args.length));
    }
}
