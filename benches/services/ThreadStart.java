/** Starts and joins short threads, one at a time. */
public class ThreadStart {
    static int count;

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < 8000; i++) {
            Thread thread = new Thread(() -> count++);
            thread.start();
            thread.join();
        }
        System.out.println(count);
    }
}
