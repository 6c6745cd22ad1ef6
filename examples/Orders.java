import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;

/** An ordinary program with an event of its own. It knows nothing of jfrcore. */
public class Orders {
    @Name("example.Order")
    @Label("Order")
    @Category("Shop")
    static class OrderEvent extends Event {
        @Label("Item") String item;
        @Label("Receipt Size") @DataAmount long receiptBytes;
    }

    static void order(String item) throws InterruptedException {
        OrderEvent event = new OrderEvent();
        event.begin();
        Thread.sleep(5);
        event.item = item;
        event.receiptBytes = 100L * item.length();
        event.commit();
    }

    public static void main(String[] args) throws InterruptedException {
        order("coffee");
        order("croissant");
    }
}
