import java.time.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import org.apache.flink.api.common.functions.*;
import org.apache.flink.api.common.state.*;
import org.apache.flink.api.common.typeinfo.*;
import org.apache.flink.api.java.tuple.*;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.co.RichCoFlatMapFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.functions.source.legacy.RichParallelSourceFunction;
import org.apache.flink.streaming.api.functions.windowing.*;
import org.apache.flink.streaming.api.operators.*;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.api.windowing.assigners.*;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.*;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;

/**
 * Nexmark queries, each with the DataStream API and in SQL. ../workload/nexmark/README.md defines
 * events and results.
 *
 * <p>The jobs are such as "q5 EVENTS" and "q5-sql EVENTS". State is on the heap, and there are no
 * checkpoints.
 */
public class Nexmark extends NexmarkModel {
  // The generator.

  /** Task t emits the rounds of 50 events whose number is t modulo TASKS, and a watermark each event second. */
  public static class Generator extends RichParallelSourceFunction<Event> {
    final long events;
    volatile boolean cancelled;
    Generator(long events) { this.events = events; }
    public void cancel() { cancelled = true; }
    public void run(SourceContext<Event> out) throws Exception {
      opening.await();
      Harness.start();
      Event e = new Event();
      long first = 50L * getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
      for (long second = 0; second < events && !cancelled; second += 10_000) {
        synchronized (out.getCheckpointLock()) { // held here, so that each collect only re-enters it
          for (long round = second + first; round < second + 10_000; round += 50 * TASKS) {
            for (long n = round, end = Math.min(round + 50, events); n < end; n++) {
              e.set(n);
              out.collectWithTimestamp(e, e.time);
            }
          }
          out.emitWatermark(new Watermark(BASE + second / 10 + 999 - LAG));
        }
      }
    }
  }

  // Results.

  static volatile CountDownLatch opening;

  public static class Total extends RichFlatMapFunction<Long, Long> {
    long count, sum;
    public void open(OpenContext c) { opening.countDown(); }
    public void flatMap(Long hash, Collector<Long> out) { count++; sum += hash; }
    public void close() {
      Harness.stop();
      Harness.add("rows", count);
      Harness.add("checksum", sum);
    }
  }

  // DataStream. Each query returns the hashes of its rows.

  /** The bids of one key in one stretch of time: key, count, first time, last time. */
  public static class Bids extends Tuple4<Long, Long, Long, Long> {
    public Bids() {}
    Bids(long key, long count, long first, long last) { super(key, count, first, last); }
    Bids plus(Bids o) { return new Bids(f0, f1 + o.f1, Math.min(f2, o.f2), Math.max(f3, o.f3)); }
  }

  /** The first of two phases: counts a slice's bids by key before the shuffle, and holds the watermark meanwhile. */
  public static class Combine extends AbstractStreamOperator<Bids> implements OneInputStreamOperator<Event, Bids> {
    final boolean byAuction;
    final long width;
    final HashMap<Long, long[]> held = new HashMap<>();
    long start;
    Combine(boolean byAuction, long width) { this.byAuction = byAuction; this.width = width; }
    public void processElement(StreamRecord<Event> r) {
      Event e = r.getValue();
      if (e.kind != BID) return;
      if (e.time < start || e.time >= start + width) {
        flush();
        start = e.time - Math.floorMod(e.time, width);
      }
      Long key = byAuction ? e.auction : e.person;
      long[] a = held.get(key);
      if (a == null) held.put(key, a = new long[] {0, e.time, e.time});
      a[0]++;
      a[1] = Math.min(a[1], e.time);
      a[2] = Math.max(a[2], e.time);
    }
    void flush() {
      held.forEach((k, a) -> output.collect(new StreamRecord<>(new Bids(k, a[0], a[1], a[2]), a[1])));
      held.clear();
    }
    public void prepareSnapshotPreBarrier(long id) { flush(); }
    public void processWatermark(Watermark w) throws Exception {
      if (w.getTimestamp() >= start + width - 1) flush();
      super.processWatermark(held.isEmpty() || w.getTimestamp() < start ? w : new Watermark(start - 1));
    }
  }

  /** Keeps the tuples whose second field is the greatest, ties included. */
  public static class Best<T extends Tuple> implements AggregateFunction<T, List<T>, List<T>> {
    public List<T> createAccumulator() { return new ArrayList<>(); }
    public List<T> add(T t, List<T> best) {
      int order = best.isEmpty() ? 1 : Long.compare(t.<Long>getField(1), best.get(0).<Long>getField(1));
      if (order > 0) best.clear();
      if (order >= 0) best.add(t.copy());
      return best;
    }
    public List<T> getResult(List<T> best) { return best; }
    public List<T> merge(List<T> a, List<T> b) { b.forEach(t -> add(t, a)); return a; }
  }

  static <T extends Tuple> DataStream<Long> best(DataStream<T> s, long size, AllWindowFunction<List<T>, Long, TimeWindow> emit) {
    TypeInformation<List<T>> list = Types.LIST(s.getType());
    return s.windowAll(TumblingEventTimeWindows.of(Duration.ofMillis(size))).aggregate(new Best<T>(), emit, list, Types.LONG);
  }

  /** Counts the bids of many auctions in one accumulator, and yields those with the most. */
  public static class Hottest implements AggregateFunction<Bids, Map<Long, Long>, List<Tuple2<Long, Long>>> {
    public Map<Long, Long> createAccumulator() { return new HashMap<>(); }
    public Map<Long, Long> add(Bids b, Map<Long, Long> m) { m.merge(b.f0, b.f1, Long::sum); return m; }
    public Map<Long, Long> merge(Map<Long, Long> a, Map<Long, Long> b) { b.forEach((k, n) -> a.merge(k, n, Long::sum)); return a; }
    public List<Tuple2<Long, Long>> getResult(Map<Long, Long> m) {
      long most = Collections.max(m.values());
      return m.entrySet().stream().filter(e -> e.getValue() == most).map(e -> Tuple2.of(e.getKey(), most)).toList();
    }
  }

  /** Keyed by 16 shards of auctions: a window and a timer for each auction is half as fast. */
  static DataStream<Long> q5(DataStream<Event> events) {
    TypeInformation<Tuple2<Long, Long>> pair = Types.TUPLE(Types.LONG, Types.LONG);
    var leaders = events.transform("combine", TypeInformation.of(Bids.class), new Combine(true, SLIDE))
        .keyBy(b -> b.f0 & 15, Types.LONG).window(SlidingEventTimeWindows.of(Duration.ofMillis(SIZE), Duration.ofMillis(SLIDE)))
        .aggregate(new Hottest(), Types.MAP(Types.LONG, Types.LONG), Types.LIST(pair))
        .flatMap((list, out) -> list.forEach(out::collect), pair);
    return best(leaders, SLIDE, (w, in, out) -> in.iterator().next().forEach(t -> out.collect(hash(w.getEnd(), t.f0, t.f1))));
  }

  /** The first of two phases: passes only the bids that lead their window in this task so far. */
  public static class Leading implements FlatMapFunction<Event, Tuple4<Long, Long, Long, Long>> {
    long window, top;
    public void flatMap(Event e, Collector<Tuple4<Long, Long, Long, Long>> out) {
      if (e.kind != BID || e.time / SIZE == window && e.price < top) return;
      window = e.time / SIZE;
      top = e.price;
      out.collect(Tuple4.of(e.auction, e.price, e.person, e.time));
    }
  }

  static DataStream<Long> q7(DataStream<Event> events) {
    return best(events.flatMap(new Leading()), SIZE,
        (w, in, out) -> in.iterator().next().forEach(b -> out.collect(hash(b.f0, b.f1, b.f2, b.f3))));
  }

  /** The window join is a reduction of (person, name or "", has sold). */
  static DataStream<Long> q8(DataStream<Event> events) {
    return events.<Tuple3<Long, String, Boolean>>flatMap((e, out) -> {
          if (e.kind != BID) out.collect(Tuple3.of(e.person, e.kind == PERSON ? e.name : "", e.kind == AUCTION));
        }, Types.TUPLE(Types.LONG, Types.STRING, Types.BOOLEAN))
        .keyBy(t -> t.f0, Types.LONG).window(TumblingEventTimeWindows.of(Duration.ofMillis(SIZE)))
        .reduce((a, b) -> Tuple3.of(a.f0, a.f1.isEmpty() ? b.f1 : a.f1, a.f2 || b.f2),
            (WindowFunction<Tuple3<Long, String, Boolean>, Long, Long, TimeWindow>) (id, w, in, out) -> {
              var t = in.iterator().next();
              if (t.f2 && !t.f1.isEmpty()) out.collect(hash(id, t.f1, w.getStart()));
            }, Types.LONG);
  }

  /** Bids in a slice no wider than the gap are in one session, so Combine yields sessions to merge. */
  static DataStream<Long> q11(DataStream<Event> events) {
    return events.transform("combine", TypeInformation.of(Bids.class), new Combine(false, GAP))
        .keyBy(b -> b.f0, Types.LONG).window(EventTimeSessionWindows.<Bids>withDynamicGap(b -> b.f3 - b.f2 + GAP))
        .reduce((a, b) -> a.plus(b)).map(b -> hash(b.f0, b.f1, b.f2, b.f3 + GAP), Types.LONG);
  }

  public static class Sellers extends RichCoFlatMapFunction<Tuple4<Long, String, String, String>, Tuple2<Long, Long>, Long> {
    static final TypeInformation<Tuple4<Long, String, String, String>> TYPE = Types.TUPLE(Types.LONG, Types.STRING, Types.STRING, Types.STRING);
    ValueState<Tuple4<Long, String, String, String>> person;
    ListState<Long> waiting;
    public void open(OpenContext c) {
      person = getRuntimeContext().getState(new ValueStateDescriptor<>("person", TYPE));
      waiting = getRuntimeContext().getListState(new ListStateDescriptor<>("waiting", Types.LONG));
    }
    public void flatMap1(Tuple4<Long, String, String, String> p, Collector<Long> out) throws Exception {
      person.update(p.copy());
      for (Long auction : waiting.get()) out.collect(hash(p.f1, p.f2, p.f3, auction));
      waiting.clear();
    }
    public void flatMap2(Tuple2<Long, Long> a, Collector<Long> out) throws Exception {
      var p = person.value();
      if (p == null) waiting.add(a.f1);
      else out.collect(hash(p.f1, p.f2, p.f3, a.f1));
    }
  }

  static DataStream<Long> q3(DataStream<Event> events) {
    var people = events.flatMap((e, out) -> {
      if (e.kind == PERSON && (e.state.equals("OR") || e.state.equals("ID") || e.state.equals("CA"))) {
        out.collect(Tuple4.of(e.person, e.name, e.city, e.state));
      }
    }, Sellers.TYPE);
    var auctions = events.<Tuple2<Long, Long>>flatMap((e, out) -> {
      if (e.kind == AUCTION && e.category == 10) out.collect(Tuple2.of(e.person, e.auction));
    }, Types.TUPLE(Types.LONG, Types.LONG));
    return people.keyBy(p -> p.f0, Types.LONG).connect(auctions.keyBy(a -> a.f0, Types.LONG)).flatMap(new Sellers());
  }

  static DataStream<Long> q0(DataStream<Event> events) {
    return events.map(e -> e.kind == PERSON ? hash(e.time, e.person, e.name, e.city, e.state)
        : e.kind == AUCTION ? hash(e.time, e.auction, e.person, e.category)
        : mix(mix(mix(mix(e.time) + e.auction) + e.person) + e.price), Types.LONG); // hash, without boxing
  }

  // SQL. The planner makes tumbling and hopping aggregates sliced and two-phase by itself.

  static final String COLUMNS = "ROW<kind INT, t TIMESTAMP(3), person BIGINT, auction BIGINT, category BIGINT,"
      + " price BIGINT, name STRING, city STRING, st STRING>";
  static final String TUMBLE = "TABLE(TUMBLE(TABLE %s, DESCRIPTOR(t), INTERVAL '10' SECOND))";
  static final String W = "window_start, window_end", SAME = "a.window_start = b.window_start AND a.window_end = b.window_end";
  static final Map<String, String> SQL = Map.of(
      "q3", "SELECT p.name, p.city, p.st, a.auction FROM auctions a JOIN people p ON a.person = p.person"
          + " WHERE a.category = 10 AND p.st IN ('OR', 'ID', 'CA')",
      "q5", "WITH c AS (SELECT auction, COUNT(*) n, " + W + " FROM TABLE(HOP(TABLE bids, DESCRIPTOR(t), INTERVAL '2' SECOND,"
          + " INTERVAL '10' SECOND)) GROUP BY auction, " + W + ") SELECT a.window_end, a.auction, a.n FROM c a"
          + " JOIN (SELECT MAX(n) n, " + W + " FROM c GROUP BY " + W + ") b ON a.n = b.n AND " + SAME,
      "q7", "SELECT a.auction, a.price, a.person, CAST(a.t AS TIMESTAMP(3)) FROM (SELECT * FROM " + TUMBLE.formatted("bids")
          + ") a JOIN (SELECT MAX(price) top, " + W + " FROM " + TUMBLE.formatted("bids") + " GROUP BY " + W
          + ") b ON a.price = b.top AND " + SAME,
      "q8", "SELECT a.person, a.name, a.window_start FROM (SELECT person, name, " + W + " FROM " + TUMBLE.formatted("people")
          + " GROUP BY person, name, " + W + ") a JOIN (SELECT person, " + W + " FROM " + TUMBLE.formatted("auctions")
          + " GROUP BY person, " + W + ") b ON a.person = b.person AND " + SAME,
      "q11", "SELECT person, COUNT(*), SESSION_START(t, INTERVAL '10' SECOND), SESSION_END(t, INTERVAL '10' SECOND)"
          + " FROM bids GROUP BY person, SESSION(t, INTERVAL '10' SECOND)");

  public static class ToRow implements MapFunction<Event, RowData> {
    transient GenericRowData r;
    public RowData map(Event e) {
      if (r == null) r = new GenericRowData(9);
      r.setField(0, e.kind);
      r.setField(1, TimestampData.fromEpochMillis(e.time));
      r.setField(2, e.person);
      if (e.kind == PERSON) {
        r.setField(6, StringData.fromString(e.name));
        r.setField(7, StringData.fromString(e.city));
        r.setField(8, StringData.fromString(e.state));
      } else {
        r.setField(3, e.auction);
        r.setField(e.kind == AUCTION ? 4 : 5, e.kind == AUCTION ? e.category : e.price);
      }
      return r;
    }
  }

  static DataStream<Long> sql(String query, DataStream<Event> events) {
    if (!SQL.containsKey(query)) throw new IllegalArgumentException(query + " has no SQL form");
    var tables = StreamTableEnvironment.create(events.getExecutionEnvironment());
    var type = InternalTypeInfo.of((RowType) LogicalTypeParser.parse(COLUMNS, Nexmark.class.getClassLoader()));
    tables.createTemporaryView("events", events.map(new ToRow(), type), Schema.newBuilder().watermark("t", "SOURCE_WATERMARK()").build());
    tables.executeSql("CREATE VIEW people AS SELECT t, person, name, city, st FROM events WHERE kind = 0");
    tables.executeSql("CREATE VIEW auctions AS SELECT t, auction, person, category FROM events WHERE kind = 1");
    tables.executeSql("CREATE VIEW bids AS SELECT t, auction, person, price FROM events WHERE kind = 2");
    return tables.toDataStream(tables.sqlQuery(SQL.get(query))).map((Row r) -> {
      Object[] fields = new Object[r.getArity()];
      Arrays.setAll(fields, r::getField);
      return hash(fields);
    }, Types.LONG);
  }

  static void run(String query, long n, boolean sql) throws Exception {
    Configuration c = new Configuration();
    for (String k : new String[] {"rest.bind-address", "rest.address", "jobmanager.bind-host",
        "jobmanager.rpc.address", "taskmanager.bind-host", "taskmanager.host"}) c.setString(k, "127.0.0.1");
    c.setString("rest.bind-port", "0");
    c.setString("pipeline.generic-types", "false"); // fail rather than fall back to Kryo
    c.setString("pipeline.object-reuse", "true");
    c.setString("state.backend.type", "hashmap");
    c.setString("table.local-time-zone", "UTC");
    DataStream<Event> events = StreamExecutionEnvironment.createLocalEnvironment(TASKS, c).addSource(new Generator(n));
    DataStream<Long> hashes = sql ? sql(query, events) : switch (query) {
      case "q0" -> q0(events);
      case "q3" -> q3(events);
      case "q5" -> q5(events);
      case "q7" -> q7(events);
      case "q8" -> q8(events);
      case "q11" -> q11(events);
      default -> throw new IllegalArgumentException("unknown query " + query);
    };
    hashes.flatMap(new Total()).sinkTo(new DiscardingSink<>());
    opening = new CountDownLatch(TASKS);
    events.getExecutionEnvironment().execute();
  }

  public static void main(String[] args) {
    Harness.serve(args, (job, n) -> run(job.replace("-sql", ""), n, job.endsWith("-sql")));
  }
}
