import java.net.*;
import java.nio.file.Files;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;
import org.apache.storm.*;
import org.apache.storm.metricstore.NoOpMetricStore;
import org.apache.storm.shade.org.apache.zookeeper.server.*;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.*;
import org.apache.storm.topology.*;
import org.apache.storm.topology.base.*;
import org.apache.storm.tuple.*;

/**
 * Storm's jobs "wordcount REPEATS" and "pipe N", in a LocalCluster with one worker, which passes
 * tuples by reference.
 *
 * <p>A topology never ends and takes seconds to start, so a JVM runs one, and each job is a burst of
 * its spout. An empty tuple on the stream END follows the burst to every task. Storm does not
 * flush a batch that it filled under back pressure until another tuple joins it, so empty tuples on
 * the stream IDLE follow that.
 */
public class Bench {
  static final String END = "end", IDLE = "idle";
  static final BlockingQueue<Long> bursts = new LinkedBlockingQueue<>();
  static final Semaphore opened = new Semaphore(0), finished = new Semaphore(0);
  static String running;

  static class Source extends BaseRichSpout {
    final boolean text;
    SpoutOutputCollector out;
    long next, end;
    Source(boolean text) { this.text = text; }
    public void declareOutputFields(OutputFieldsDeclarer d) {
      d.declare(text ? new Fields("line") : new Fields("number", "weight"));
      d.declareStream(END, new Fields());
      d.declareStream(IDLE, new Fields());
    }
    public void open(Map<String, Object> conf, TopologyContext c, SpoutOutputCollector out) { this.out = out; }
    public void nextTuple() {
      if (next == end) {
        Long size = bursts.poll();
        if (size == null) {
          out.emit(IDLE, List.of());
          LockSupport.parkNanos(1_000_000);
          return;
        }
        next = 0;
        end = size;
        Harness.start();
      }
      String[] lines = Harness.lines;
      for (long stop = Math.min(next + Harness.RUN_LENGTH, end); next < stop; next++) {
        out.emit(text ? List.of(lines[(int) (next % lines.length)]) : List.of(next, 1L));
      }
      if (next == end) out.emit(END, List.of());
    }
  }

  /** A bolt that neither anchors nor acks, and knows when all of its senders have ended a burst. */
  abstract static class Stage extends BaseRichBolt {
    final int senders;
    final Fields fields;
    OutputCollector out;
    int ends;
    Stage(int senders, String... fields) { this.senders = senders; this.fields = new Fields(fields); }
    abstract void process(Tuple t);
    void finish() { out.emit(END, List.of()); }
    public void declareOutputFields(OutputFieldsDeclarer d) {
      d.declare(fields);
      d.declareStream(END, new Fields());
      d.declareStream(IDLE, new Fields());
    }
    public void prepare(Map<String, Object> conf, TopologyContext c, OutputCollector out) {
      this.out = out;
      opened.release();
    }
    public void execute(Tuple t) {
      if (t.size() > 0) process(t);
      else if (t.getSourceStreamId().equals(IDLE)) out.emit(IDLE, List.of());
      else if (++ends % senders == 0) finish();
    }
  }

  static class Split extends Stage {
    Split() { super(1, "word"); }
    void process(Tuple t) {
      String l = t.getString(0);
      int p = 0;
      for (int q; (q = l.indexOf(' ', p)) >= 0; p = q + 1) out.emit(List.of(l.substring(p, q)));
      out.emit(List.of(l.substring(p)));
    }
  }

  static class Count extends Stage {
    final HashMap<String, long[]> counts = new HashMap<>();
    Count() { super(2); }
    void process(Tuple t) { counts.computeIfAbsent(t.getString(0), k -> new long[1])[0]++; }
    void finish() {
      Harness.stop();
      Harness.addCounts(counts);
      counts.clear();
      finished.release();
    }
  }

  static class Identity extends Stage {
    Identity() { super(1, "number", "weight"); }
    void process(Tuple t) { out.emit(t.getValues()); }
  }

  static class Sum extends Stage {
    long numbers, weights;
    Sum() { super(2); }
    void process(Tuple t) { numbers += t.getLong(0); weights += t.getLong(1); }
    void finish() {
      Harness.stop();
      Harness.add("numbers", numbers);
      Harness.add("weights", weights);
      numbers = weights = 0;
      finished.release();
    }
  }

  /**
   * Follows Storm's "Performance Tuning". The wait strategies and the size of the queues keep their
   * defaults, since parking, and queues of 4,096 or 8,192, made no clear difference.
   */
  static Config tuning() {
    Config c = new Config();
    c.setNumWorkers(1); // so nothing is serialized
    c.setNumAckers(0); // no tuple is tracked
    c.setNumEventLoggers(0);
    c.put(Config.TOPOLOGY_PRODUCER_BATCH_SIZE, 100); // the default is 1, and 1,000 is slower
    c.put(Config.TOPOLOGY_BATCH_FLUSH_INTERVAL_MILLIS, 5); // batches fill by themselves, but a burst's last waits for this
    c.put(Config.TOPOLOGY_STATS_SAMPLE_RATE, 0.0001); // the default times one tuple in 20
    c.put(Config.TOPOLOGY_DISABLE_LOADAWARE_MESSAGING, true); // the tasks are alike, so a shuffle need not weigh them
    return c;
  }

  /** LocalCluster's own ZooKeeper would listen on every interface, so this gives it one on loopback. */
  static LocalCluster startCluster() throws Exception {
    final int patience = 3600; // seconds; the JVM is suspended between jobs, and sends no heartbeats
    var dir = Files.createTempDirectory("zookeeper").toFile();
    var zooKeeper = new NIOServerCnxnFactory();
    zooKeeper.configure(new InetSocketAddress("127.0.0.1", 0), 0);
    zooKeeper.startup(new ZooKeeperServer(dir, dir, patience * 100)); // a session lasts 2 to 20 ticks
    Config c = new Config();
    c.put(Config.STORM_ZOOKEEPER_SERVERS, List.of("127.0.0.1"));
    c.put(Config.STORM_ZOOKEEPER_PORT, zooKeeper.getLocalPort());
    c.put(Config.STORM_ZOOKEEPER_SESSION_TIMEOUT, patience * 1000);
    c.put(Config.STORM_LOCAL_HOSTNAME, "localhost");
    c.put(DaemonConfig.STORM_METRIC_STORE_CLASS, NoOpMetricStore.class.getName());
    for (String timeout : List.of(DaemonConfig.NIMBUS_TASK_TIMEOUT_SECS, DaemonConfig.NIMBUS_SUPERVISOR_TIMEOUT_SECS,
        Config.SUPERVISOR_WORKER_TIMEOUT_SECS, Config.WORKER_MAX_TIMEOUT_SECS,
        DaemonConfig.SUPERVISOR_LOCALIZER_UPDATE_BLOB_INTERVAL_SECS)) c.put(timeout, patience);
    return new LocalCluster.Builder().withSupervisors(1).withPortsPerSupervisor(1).withDaemonConf(c).build();
  }

  static void run(String job, long n) throws Exception {
    boolean text = job.equals("wordcount");
    int sinks = text ? 2 : 1;
    if (running == null && (text || job.equals("pipe"))) {
      var b = new TopologyBuilder();
      b.setSpout("source", new Source(text));
      b.setBolt("middle", text ? new Split() : new Identity(), 2).shuffleGrouping("source")
          .allGrouping("source", END).allGrouping("source", IDLE);
      var sink = b.setBolt("sink", text ? new Count() : new Sum(), sinks).allGrouping("middle", END).allGrouping("middle", IDLE);
      if (text) sink.fieldsGrouping("middle", new Fields("word"));
      else sink.shuffleGrouping("middle");
      startCluster().submitTopology(job, tuning(), b.createTopology());
      opened.acquire(2 + sinks);
      running = job;
    }
    if (!job.equals(running)) throw new IllegalArgumentException("this JVM cannot run the job " + job);
    bursts.add(text ? n * Harness.lines.length : n);
    finished.acquire(sinks);
  }

  public static void main(String[] args) { Harness.serve(args, Bench::run); }
}
