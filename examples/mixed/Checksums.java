import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;

/** Java and its JNI library record into one timeline. checksums.c says how to run it. */
public class Checksums {
    @Name("example.Job")
    @Label("Job")
    static class JobEvent extends Event {
        @Label("Name") String name;
    }

    static native int checksum(byte[] data);

    public static void main(String[] args) {
        System.loadLibrary("checksums");
        for (String name : new String[] {"first", "second"}) {
            JobEvent event = new JobEvent();
            event.begin();
            System.out.println(name + " " + checksum(name.repeat(100_000).getBytes()));
            event.name = name;
            event.commit();
        }
    }
}
