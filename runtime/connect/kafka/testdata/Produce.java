import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Given a broker and a topic, writes the orders from 1 to 700, and aborts some others. */
public class Produce {
    public static void main(String[] args) {
        String broker = args[0], topic = args[1];
        int last = 0;
        for (String compression : new String[] {"none", "gzip", "snappy", "lz4", "zstd"}) {
            try (var producer = newProducer(broker, "compression.type", compression)) {
                last = send(producer, topic, last, 100);
            }
        }
        try (var producer = newProducer(broker, "transactional.id", topic)) {
            producer.initTransactions();
            for (int i = 0; i < 2; i++) {
                producer.beginTransaction();
                last = send(producer, topic, last, 100);
                producer.commitTransaction();
                producer.beginTransaction();
                send(producer, topic, 1000, 50);
                producer.abortTransaction();
            }
        }
    }

    static KafkaProducer<String, String> newProducer(String broker, String key, String value) {
        Map<String, Object> config = Map.of("bootstrap.servers", broker, key, value);
        return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
    }

    static int send(KafkaProducer<String, String> producer, String topic, int last, int count) {
        for (int id = last + 1; id <= last + count; id++) {
            producer.send(new ProducerRecord<>(topic, "key " + id, "{\"id\":" + id + ",\"town\":\"\"}"));
        }
        producer.flush();
        return last + count;
    }
}
