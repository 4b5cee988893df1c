// A hot loop sees the new target of a MutableCallSite after syncAll, and a reference that another thread clears.
// HotSpot's compilers hoist the load of the target, so its interpreter is the oracle.
// flags: -Xint
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.ref.SoftReference;

public class CallSiteTargetInLoop {
    static void awaitExit(String name, Runnable loop, Runnable change) throws InterruptedException {
        Thread thread = new Thread(loop);
        thread.setDaemon(true);
        thread.start();
        Thread.sleep(100);
        change.run();
        thread.join(20_000);
        System.out.println(name + " finished: " + !thread.isAlive());
    }

    static int compare(Object one, Object other) { return one == other ? 1 : 2; }

    public static void main(String[] arguments) throws InterruptedException {
        MethodHandle first = MethodHandles.constant(int.class, 1);
        MutableCallSite site = new MutableCallSite(first);
        awaitExit("call site", () -> { while (compare(site.getTarget(), first) * 3 == 3) { } }, () -> {
            site.setTarget(MethodHandles.constant(int.class, 2));
            MutableCallSite.syncAll(new MutableCallSite[] {site});
        });
        SoftReference<Object> reference = new SoftReference<>(first);
        awaitExit("reference", () -> { while (compare(reference.get(), first) * 3 == 3) { } }, reference::clear);
    }
}
