/** Says that it has started, and waits to be killed. */
public final class Ready {
    private Ready() {}

    public static void main(String[] args) throws Exception {
        System.out.println("ok");
        System.in.read();
    }
}
