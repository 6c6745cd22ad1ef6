/** Commits the example's events, and waits to be killed. */
public class Victim {
    public static void main(String[] args) throws Exception {
        Orders.main(args);
        System.out.println("ready");
        System.in.read();
    }
}
