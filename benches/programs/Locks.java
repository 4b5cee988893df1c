import java.util.Vector;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Uncontended locking: synchronized methods and blocks, re-entry, an explicit lock and atomics. */
public class Locks {
    static final int ROUNDS = 75;
    static final long EXPECTED = 2260773876722550554L;

    static final class Account {
        private long balance = 1000;

        synchronized long balance() {
            return balance;
        }

        synchronized void deposit(long amount) {
            balance += amount;
        }

        synchronized boolean withdraw(long amount) {
            if (balance() < amount) return false;
            balance -= amount;
            return true;
        }
    }

    static boolean transfer(Account from, Account to, long amount) {
        synchronized (from) {
            synchronized (to) {
                if (!from.withdraw(amount)) return false;
                to.deposit(amount);
                return true;
            }
        }
    }

    static long round() {
        Account[] accounts = new Account[16];
        for (int i = 0; i < accounts.length; i++) accounts[i] = new Account();
        Lock auditLock = new ReentrantLock();
        AtomicLong moved = new AtomicLong();
        Vector<Account> refused = new Vector<>();
        long audit = 0;
        for (int i = 0; i < 50_000; i++) {
            Account from = accounts[i % 16], to = accounts[i * 7 % 13];
            if (transfer(from, to, i % 50)) moved.addAndGet(i % 50);
            else refused.add(from);
            if (i % 4 != 0) continue;
            auditLock.lock();
            try {
                audit = audit * 31 + to.balance();
            } finally {
                auditLock.unlock();
            }
        }
        return audit + moved.get() + refused.size();
    }

    /** An optional argument divides the number of rounds. */
    public static void main(String[] args) {
        int rounds = Math.max(1, ROUNDS / (args.length > 0 ? Integer.parseInt(args[0]) : 1));
        long checksum = 0;
        for (int i = 0; i < rounds; i++) {
            checksum = round();
            if (checksum != EXPECTED) throw new AssertionError("wrong checksum " + checksum);
        }
        System.out.println(checksum);
    }
}
