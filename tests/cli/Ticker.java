import java.util.Scanner;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;

/** Commits an event for each number on standard input. An even one goes into a new chunk. */
public class Ticker {
    @Name("Tick")
    static class Tick extends Event {
        int number;
    }

    public static void main(String[] arguments) {
        new Recording().start();
        for (Scanner input = new Scanner(System.in); input.hasNextInt();) {
            Tick tick = new Tick();
            tick.number = input.nextInt();
            if (tick.number % 2 == 0)
                new Recording().start();
            tick.commit();
        }
    }
}
