<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<template encoding-version="1.3">
  <name>Orders</name>
  <snippet>
    <connections>
      <id>queue</id><name>In</name>
      <source><id>make</id></source><destination><groupId>inner</groupId><id>port</id></destination>
      <selectedRelationships>success</selectedRelationships>
      <backPressureObjectThreshold>50</backPressureObjectThreshold>
      <backPressureDataSizeThreshold>1 MB</backPressureDataSizeThreshold>
      <flowFileExpiration>1 hour</flowFileExpiration>
      <prioritizers>org.apache.nifi.prioritizer.FirstInFirstOutPrioritizer</prioritizers>
      <loadBalanceStrategy>PARTITION_BY_ATTRIBUTE</loadBalanceStrategy>
      <loadBalancePartitionAttribute>customer</loadBalancePartitionAttribute>
    </connections>
    <controllerServices>
      <id>db</id><name>DB</name><type>test.Database</type>
      <properties><entry><key>Size</key><value>4</value></entry></properties>
    </controllerServices>
    <processGroups>
      <id>inner</id><name>Inner</name>
      <flowfileConcurrency>UNBOUNDED</flowfileConcurrency>
      <variables><entry><key>region</key><value>eu</value></entry></variables>
      <contents>
        <inputPorts><id>port</id><name>Entry</name><state>RUNNING</state></inputPorts>
        <funnels><id>funnel</id></funnels>
      </contents>
    </processGroups>
    <processors>
      <id>make</id><name>Make</name><position><x>1.5</x><y>2.0</y></position>
      <type>test.Make</type><bundle><version>1.28.1</version></bundle><state>DISABLED</state>
      <config>
        <properties>
          <entry><key>Text</key><value>café</value></entry>
          <entry><key>Empty</key><value></value></entry>
          <entry><key>Unset</key></entry>
        </properties>
        <descriptors><entry><key>Text</key><value><displayName>Custom Text</displayName></value></entry></descriptors>
        <annotationData>&lt;criteria/&gt;</annotationData>
        <schedulingStrategy>CRON_DRIVEN</schedulingStrategy><schedulingPeriod>0 0 * * * ?</schedulingPeriod>
        <concurrentlySchedulableTaskCount>2</concurrentlySchedulableTaskCount><executionNode>PRIMARY</executionNode>
        <penaltyDuration>30 sec</penaltyDuration><yieldDuration>1 sec</yieldDuration>
        <retryCount>3</retryCount><backoffMechanism>YIELD_PROCESSOR</backoffMechanism><maxBackoffPeriod>1 min</maxBackoffPeriod>
      </config>
      <relationships><autoTerminate>true</autoTerminate><name>failure</name><retry>true</retry></relationships>
      <relationships><autoTerminate>false</autoTerminate><name>success</name><retry>false</retry></relationships>
    </processors>
  </snippet>
</template>
