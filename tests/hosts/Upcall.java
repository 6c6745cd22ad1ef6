import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.file.Path;
import java.time.Duration;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/** Is called back from C, and stays there until it has been sampled. Run from source, on JDK 22 or later. */
public class Upcall {
    static final Recording RECORDING = new Recording();
    static volatile long sum;

    static void spin() {
        for (int i = 0; i < 10_000_000; i++)
            sum++;
    }

    static boolean isInSpin(RecordedEvent sample) {
        return sample.getStackTrace().getFrames().get(0).getMethod().getName().equals("spin");
    }

    static void callback() {
        try {
            do {
                spin();
                RECORDING.dump(Path.of("a.jfr"));
            } while (RecordingFile.readAllEvents(Path.of("a.jfr")).stream().noneMatch(Upcall::isInSpin));
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Throwable {
        Linker linker = Linker.nativeLinker();
        var callback = linker.upcallStub(
            MethodHandles.lookup().findStatic(Upcall.class, "callback", MethodType.methodType(void.class)),
            FunctionDescriptor.ofVoid(), Arena.global());
        RECORDING.enable("jdk.ExecutionSample").withStackTrace().withPeriod(Duration.ofMillis(5));
        RECORDING.start();
        linker
            .downcallHandle(linker.defaultLookup().findOrThrow("pthread_once"),
                            FunctionDescriptor.ofVoid(ValueLayout.ADDRESS, ValueLayout.ADDRESS))
            .invoke(Arena.global().allocate(ValueLayout.JAVA_INT), callback);
    }
}
