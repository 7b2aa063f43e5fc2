import static com.hazelcast.function.Functions.wholeItem;
import static com.hazelcast.jet.core.Edge.between;

import com.hazelcast.jet.*;
import com.hazelcast.jet.core.*;
import com.hazelcast.jet.pipeline.*;
import java.util.HashMap;

/**
 * Jet's jobs "wordcount REPEATS", "pipe N" and "chain N". Items pass by reference.
 *
 * <p>Sources and sinks are processors, so that they share the cooperative threads: those of
 * SourceBuilder and SinkBuilder would each take a thread. No edge is distributed, so nothing
 * needs a rebalance or a second stage of aggregation, which are for other members.
 */
public class Bench {
  static JetService jet;

  record Pair(long number, long weight) {}

  /** Emits an item for each number below end, as many in a call as the outbox takes. */
  static class Source extends AbstractProcessor {
    final Traverser<Object> items;
    long next;
    Source(long end, java.util.function.LongFunction<Object> item) { items = () -> next < end ? item.apply(next++) : null; }
    public boolean complete() {
      if (next == 0) Harness.start();
      return emitFromTraverser(0, items);
    }
  }

  static class Split extends AbstractProcessor {
    String line;
    int from;
    final Traverser<String> words = () -> {
      if (from > line.length()) return null;
      int space = line.indexOf(' ', from), end = space < 0 ? line.length() : space;
      String word = line.substring(from, end);
      from = end + 1;
      return word;
    };
    protected boolean tryProcess0(Object item) {
      line = (String) item;
      if (!emitFromTraverser(0, words)) return false;
      from = 0;
      return true;
    }
  }

  static class Count extends AbstractProcessor {
    final HashMap<String, long[]> counts = new HashMap<>();
    protected boolean tryProcess0(Object word) {
      counts.computeIfAbsent((String) word, k -> new long[1])[0]++;
      return true;
    }
    public boolean complete() {
      Harness.stop();
      Harness.addCounts(counts);
      return true;
    }
  }

  static class Identity extends AbstractProcessor {
    protected boolean tryProcess0(Object pair) { return tryEmit(0, pair); }
  }

  static class Sum extends AbstractProcessor {
    long numbers, weights;
    protected boolean tryProcess0(Object item) {
      Pair p = (Pair) item;
      numbers += p.number;
      weights += p.weight;
      return true;
    }
    public boolean complete() {
      Harness.stop();
      Harness.add("numbers", numbers);
      Harness.add("weights", weights);
      return true;
    }
  }

  static DAG wordcount(long repeats) {
    DAG dag = new DAG();
    Vertex source = dag.newVertex("lines", () -> new Source(repeats * Harness.lines.length,
        i -> Harness.lines[(int) (i % Harness.lines.length)])).localParallelism(1);
    Vertex split = dag.newVertex("split", Split::new).localParallelism(2);
    Vertex count = dag.newVertex("count", Count::new).localParallelism(2);
    // The default partitioner would serialize each word to hash it.
    return dag.edge(between(source, split)).edge(between(split, count).partitioned(wholeItem(), Partitioner.HASH_CODE));
  }

  static DAG pipe(long n) {
    DAG dag = new DAG();
    Vertex source = dag.newVertex("source", () -> new Source(n, i -> new Pair(i, 1))).localParallelism(1);
    Vertex identity = dag.newVertex("identity", Identity::new).localParallelism(2);
    Vertex sink = dag.newVertex("sink", Sum::new).localParallelism(1);
    return dag.edge(between(source, identity)).edge(between(identity, sink));
  }

  /** The chain's total. A stage with state of its own would not be fused. */
  static Sum chained;

  /**
   * Jet fuses stateless stages, but neither a source nor a sink. So the source emits only the numbers
   * of runs, and one fused vertex makes the tuples, passes them on and adds them up.
   */
  static Pipeline chain(long n) {
    chained = new Sum();
    long runs = Math.floorDiv(n - 1, Harness.RUN_LENGTH) + 1;
    Pipeline p = Pipeline.create();
    p.readFrom(Sources.<Long>batchFromProcessor("runs", ProcessorMetaSupplier.of(1, () -> new Source(runs, i -> i * Harness.RUN_LENGTH))))
        .flatMap(first -> new Traverser<Pair>() {
          final long end = Math.min(first + Harness.RUN_LENGTH, n);
          long next = first;
          public Pair next() { return next < end ? new Pair(next++, 1) : null; }
        }).setLocalParallelism(1)
        .map(pair -> pair).setLocalParallelism(1)
        .filter(pair -> !chained.tryProcess0(pair)).setLocalParallelism(1)
        .writeTo(Sinks.fromProcessor("total", ProcessorMetaSupplier.of(1, () -> new AbstractProcessor() {
          public boolean complete() { return chained.complete(); }
        })));
    return p;
  }

  static void run(String job, long n) {
    if (jet == null) jet = Member.start();
    // A light job keeps no record of itself in the cluster's maps.
    (switch (job) {
      case "wordcount" -> jet.newLightJob(wordcount(n));
      case "pipe" -> jet.newLightJob(pipe(n));
      case "chain" -> jet.newLightJob(chain(n));
      default -> throw new IllegalArgumentException("unknown job " + job);
    }).join();
  }

  public static void main(String[] args) { Harness.serve(args, Bench::run); }
}
