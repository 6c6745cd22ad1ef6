import java.io.IOException;
import java.util.Arrays;

/** Marks [CLASS ARGUMENT...]: marks the end of start-up, and then runs that class. */
public class Marks {
    /** Waits while driver.py notes the time, CPU and memory of this process. */
    static void mark() throws IOException {
        System.out.println("mark");
        System.in.read();
    }

    public static void main(String[] args) throws Exception {
        mark();
        if (args.length > 0)
            Class.forName(args[0])
                .getMethod("main", String[].class)
                .invoke(null, (Object) Arrays.copyOfRange(args, 1, args.length));
    }
}
