import java.util.*;
import java.util.concurrent.*;
import org.apache.flink.api.common.functions.*;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

/**
 * Flink's jobs "wordcount REPEATS", "pipe N" and "chain N", in a local MiniCluster. Streaming mode,
 * no checkpoints, object reuse on.
 */
public class Bench {
  static volatile CountDownLatch opening;

  static void start() throws InterruptedException { opening.await(); Harness.start(); }

  public static class Line implements MapFunction<Long, String> {
    public String map(Long i) throws Exception { if (i == 0) start(); return Harness.lines[(int) (i % Harness.lines.length)]; }
  }
  public static class Split extends RichFlatMapFunction<String, String> {
    public void open(OpenContext c) { opening.countDown(); }
    public void flatMap(String l, Collector<String> out) {
      int p = 0;
      for (int q; (q = l.indexOf(' ', p)) >= 0; p = q + 1) out.collect(l.substring(p, q));
      out.collect(l.substring(p));
    }
  }
  public static class Key implements KeySelector<String, String> {
    public String getKey(String w) { return w; }
  }
  public static class Count extends RichFlatMapFunction<String, Long> {
    final HashMap<String, long[]> m = new HashMap<>();
    public void open(OpenContext c) { opening.countDown(); }
    public void flatMap(String w, Collector<Long> out) { m.computeIfAbsent(w, k -> new long[1])[0]++; }
    public void close() { Harness.stop(); Harness.addCounts(m); }
  }
  public static class Pair implements MapFunction<Long, Tuple2<Long, Long>> {
    final Tuple2<Long, Long> t = Tuple2.of(0L, 1L);
    public Tuple2<Long, Long> map(Long i) throws Exception { if (i == 0) start(); t.f0 = i; return t; }
  }
  public static class Id extends RichMapFunction<Tuple2<Long, Long>, Tuple2<Long, Long>> {
    public void open(OpenContext c) { opening.countDown(); }
    public Tuple2<Long, Long> map(Tuple2<Long, Long> t) { return t; }
  }
  public static class Sum extends RichFlatMapFunction<Tuple2<Long, Long>, Long> {
    long numbers, weights;
    public void open(OpenContext c) { opening.countDown(); }
    public void flatMap(Tuple2<Long, Long> t, Collector<Long> out) { numbers += t.f0; weights += t.f1; }
    public void close() { Harness.stop(); Harness.add("numbers", numbers); Harness.add("weights", weights); }
  }

  static void run(String job, long n) throws Exception {
    Configuration c = new Configuration();
    for (String k : new String[] {"rest.bind-address", "rest.address", "jobmanager.bind-host",
        "jobmanager.rpc.address", "taskmanager.bind-host", "taskmanager.host"}) c.setString(k, "127.0.0.1");
    c.setString("rest.bind-port", "0");
    c.setString("pipeline.generic-types", "false"); // fail rather than fall back to Kryo
    StreamExecutionEnvironment env = StreamExecutionEnvironment.createLocalEnvironment(2, c);
    env.getConfig().enableObjectReuse();
    switch (job) {
      case "wordcount" -> {
        opening = new CountDownLatch(4);
        env.fromSequence(0, n * Harness.lines.length - 1).setParallelism(1).map(new Line()).setParallelism(1)
            .rebalance().flatMap(new Split()).keyBy(new Key()).flatMap(new Count()).sinkTo(new DiscardingSink<>());
      }
      case "pipe", "chain" -> {
        boolean chained = job.equals("chain");
        opening = new CountDownLatch(chained ? 2 : 3);
        var source = env.fromSequence(0, n - 1).setParallelism(1).map(new Pair()).setParallelism(1);
        var middle = chained ? source.map(new Id()).setParallelism(1) : source.rebalance().map(new Id()).rebalance();
        middle.flatMap(new Sum()).setParallelism(1).sinkTo(new DiscardingSink<>()).setParallelism(1);
      }
      default -> throw new IllegalArgumentException("unknown job " + job);
    }
    env.execute();
  }

  public static void main(String[] args) { Harness.serve(args, Bench::run); }
}
