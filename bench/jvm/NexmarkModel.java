import java.time.*;
import java.util.Arrays;

/** Nexmark's events and the hash of a row, as ../workload/nexmark/README.md defines them. */
public class NexmarkModel {
  static final int TASKS = 2, PERSON = 0, AUCTION = 1, BID = 2;
  static final long BASE = 1_700_000_000_000L, LAG = 4_000, SLIDE = 2_000, SIZE = 10_000, GAP = 10_000;
  static final String[] STATES = {"AZ", "CA", "ID", "OR", "WA", "WY"};
  static final String[] CITIES = numbered("city", 10), NAMES = numbered("name", 100);

  static String[] numbered(String prefix, int n) {
    String[] s = new String[n];
    Arrays.setAll(s, i -> prefix + i);
    return s;
  }

  static long mix(long x) {
    x += 0x9e3779b97f4a7c15L;
    x = (x ^ x >>> 30) * 0xbf58476d1ce4e5b9L;
    x = (x ^ x >>> 27) * 0x94d049bb133111ebL;
    return x ^ x >>> 31;
  }
  static int pick(long n, int draw, long bound) { return (int) ((mix(8 * n + draw) >>> 32) * bound >>> 32); }
  static long recent(long n, int draw, long last, long span) {
    long first = Math.max(last - span + 1, 0);
    return first + pick(n, draw, last - first + 11);
  }

  /** Any event. person is a person's id, a seller or a bidder; auction is an auction's id or a bid's. */
  public static class Event {
    static final long[] DECADES = {100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000};
    public int kind;
    public long time, person, auction, category, price;
    public String name = "", city = "", state = "";

    void set(long n) {
      long round = n / 50, slot = n % 50;
      time = BASE + n / 10;
      if (slot == 0) {
        kind = PERSON;
        person = 1000 + round;
        name = NAMES[pick(n, 0, 100)];
        city = CITIES[pick(n, 1, 10)];
        state = STATES[pick(n, 2, 6)];
      } else if (slot < 4) {
        kind = AUCTION;
        auction = 1000 + 3 * round + slot - 1;
        person = 1000 + (pick(n, 0, 4) > 0 ? round / 100 * 100 : recent(n, 1, round, 1000));
        category = 10 + pick(n, 2, 5);
      } else {
        kind = BID;
        long last = 3 * round + 2, decade = DECADES[pick(n, 4, 6)];
        auction = 1000 + (pick(n, 0, 2) > 0 ? last / 100 * 100 : recent(n, 1, last, 101));
        person = 1000 + (pick(n, 2, 4) > 0 ? round / 100 * 100 + 1 : recent(n, 3, round, 1000));
        price = decade + pick(n, 5, 9 * decade);
      }
    }
  }

  static long hash(Object... fields) {
    long h = 0;
    for (Object f : fields) {
      if (f instanceof String s) for (int i = 0; i < s.length(); i++) h = h * 31 + s.charAt(i);
      else h += f instanceof LocalDateTime t ? t.toInstant(ZoneOffset.UTC).toEpochMilli() : (Long) f;
      h = mix(h);
    }
    return h;
  }
}
