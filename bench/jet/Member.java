import com.hazelcast.config.Config;
import com.hazelcast.core.Hazelcast;
import com.hazelcast.jet.JetService;

/** A Hazelcast cluster of one member, in this JVM. */
final class Member {
  static JetService start() {
    Config c = new Config();

    // It listens on loopback, looks for no other member, and reports to nobody.
    c.setProperty("hazelcast.phone.home.enabled", "false");
    c.setProperty("hazelcast.socket.bind.any", "false");
    var network = c.getNetworkConfig().setPort(0);
    network.getInterfaces().setEnabled(true).addInterface("127.0.0.1");
    network.getJoin().getAutoDetectionConfig().setEnabled(false);
    network.getJoin().getMulticastConfig().setEnabled(false);
    network.getJoin().getTcpIpConfig().setEnabled(false);

    // Nobody reads its statistics.
    c.setProperty("hazelcast.health.monitoring.level", "OFF");
    c.getMetricsConfig().setEnabled(false);

    // There is a cooperative thread for each core, by default, as Hazelcast's manual advises.
    // Queues of the default 1,024 items are slower, and longer ones than these are no quicker.
    c.getJetConfig().setEnabled(true).getDefaultEdgeConfig().setQueueSize(32_768);
    return Hazelcast.newHazelcastInstance(c).getJet();
  }
}
