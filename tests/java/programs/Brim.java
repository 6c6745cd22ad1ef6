import java.util.ArrayList;
import java.util.List;

/** Outlasts a poll of HotSpot's recorder, and ends with no room in the heap for another allocation buffer. */
public class Brim {
    static final List<long[]> KEPT = new ArrayList<>(100_000);

    public static void main(String[] args) throws InterruptedException {
        Thread.sleep(1500);
        try {
            while (true)
                KEPT.add(new long[2000]);
        } catch (OutOfMemoryError expected) {
            KEPT.set(0, null);
            KEPT.set(1, null);
        }
    }
}
