import static com.hazelcast.jet.core.Edge.between;
import static com.hazelcast.jet.core.processor.Processors.*;

import com.hazelcast.function.*;
import com.hazelcast.jet.*;
import com.hazelcast.jet.accumulator.LongAccumulator;
import com.hazelcast.jet.aggregate.*;
import com.hazelcast.jet.core.*;
import com.hazelcast.jet.datamodel.KeyedWindowResult;
import java.util.*;

/**
 * Jet's job "q5 EVENTS", with its own window processors and no snapshots.
 * ../workload/nexmark/README.md defines events and results.
 */
public class Nexmark extends NexmarkModel {
  static JetService jet;

  record Bid(long auction, long time) {}

  record BidCount(long end, long auction, long bids) {}

  /** Task t emits the bids of the rounds whose number is t modulo TASKS, and a watermark each event second. */
  static class Generator extends AbstractProcessor {
    final long events;
    final Event e = new Event();
    final Traverser<Object> items = this::next;
    long n, second;
    Generator(long events) { this.events = events; }
    protected void init(Context c) { n = 50L * c.globalProcessorIndex(); }
    Object next() {
      while (n < events) {
        if (n >= second + 10_000) {
          second += 10_000;
          return new Watermark(BASE + second / 10 - LAG);
        }
        e.set(n);
        if (++n % 50 == 0) n += 50 * (TASKS - 1);
        if (e.kind == BID) return new Bid(e.auction, e.time);
      }
      return null;
    }
    public boolean complete() {
      if (second == 0) Harness.start();
      return emitFromTraverser(items);
    }
  }

  /** Keeps the auctions with the most bids, ties included. */
  static void keepBest(List<BidCount> best, BidCount c) {
    int order = best.isEmpty() ? 1 : Long.compare(c.bids, best.get(0).bids);
    if (order > 0) best.clear();
    if (order >= 0) best.add(c);
  }

  static class Total extends AbstractProcessor {
    long rows, checksum;
    protected boolean tryProcess0(Object hottest) {
      for (Object item : (List<?>) hottest) {
        BidCount c = (BidCount) item;
        rows++;
        checksum += hash(c.end, c.auction, c.bids);
      }
      return true;
    }
    public boolean tryProcessWatermark(Watermark w) { return true; }
    public boolean complete() {
      Harness.stop();
      Harness.add("rows", rows);
      Harness.add("checksum", checksum);
      return true;
    }
  }

  /**
   * Both windows aggregate in two stages. The Pipeline API would partition the bids before the first
   * stage; the isolated edges here combine before the shuffle, as topoc does.
   */
  static DAG q5(long events) {
    var sliding = SlidingWindowPolicy.slidingWinPolicy(SIZE, SLIDE);
    var tumbling = SlidingWindowPolicy.tumblingWinPolicy(SLIDE);
    AggregateOperation1<Bid, LongAccumulator, Long> counting = AggregateOperations.counting(); // it can deduct a frame
    AggregateOperation1<BidCount, List<BidCount>, List<BidCount>> best = AggregateOperation.<List<BidCount>>withCreate(ArrayList::new)
        .<BidCount>andAccumulate(Nexmark::keepBest).andCombine((a, b) -> b.forEach(c -> keepBest(a, c))).andExportFinish(List::copyOf);
    FunctionEx<Bid, Long> auction = Bid::auction;
    FunctionEx<BidCount, Boolean> oneKey = c -> true;
    ToLongFunctionEx<Bid> time = Bid::time;
    ToLongFunctionEx<BidCount> end = BidCount::end;

    DAG dag = new DAG();
    Vertex bids = dag.newVertex("bids", () -> new Generator(events)).localParallelism(TASKS);
    Vertex frames = dag.newVertex("frames", accumulateByFrameP(List.of(auction), List.of(time), TimestampKind.EVENT, sliding, counting))
        .localParallelism(TASKS);
    Vertex counts = dag.newVertex("counts", combineToSlidingWindowP(sliding, counting,
        (long from, long to, Long key, Long n, boolean early) -> new BidCount(to, key, n))).localParallelism(TASKS);
    Vertex leaders = dag.newVertex("leaders", accumulateByFrameP(List.of(oneKey), List.of(end), TimestampKind.FRAME, tumbling, best))
        .localParallelism(TASKS);
    Vertex hottest = dag.newVertex("hottest", combineToSlidingWindowP(tumbling, best, (from, to, key, list, early) -> list)).localParallelism(1);
    Vertex total = dag.newVertex("total", Total::new).localParallelism(1);
    return dag.edge(between(bids, frames).isolated())
        .edge(between(frames, counts).partitioned((KeyedWindowResult<Long, ?> frame) -> frame.key(), Partitioner.HASH_CODE))
        .edge(between(counts, leaders).isolated())
        .edge(between(leaders, hottest))
        .edge(between(hottest, total));
  }

  static void run(String job, long events) {
    if (!job.equals("q5")) throw new IllegalArgumentException("unknown job " + job);
    if (jet == null) jet = Member.start();
    jet.newLightJob(q5(events)).join();
  }

  public static void main(String[] args) { Harness.serve(args, Nexmark::run); }
}
