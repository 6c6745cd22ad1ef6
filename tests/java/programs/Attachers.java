import jdk.jfr.Recording;

/** Attachers LIBRARY ROUNDS: ends chunks while native threads attach and detach. */
public class Attachers {
    static native void start();

    /** Returns how often they did. */
    static native long stop();

    public static void main(String[] args) {
        System.load(args[0]);
        try (Recording recording = new Recording()) {
            recording.start();
            start();
            for (int i = 0; i < Integer.parseInt(args[1]); i++)
                Recordings.rotateTwice();
            Check.that(stop() > 0, "no thread has attached");
        }
    }
}
