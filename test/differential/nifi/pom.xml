<?xml version="1.0" encoding="UTF-8"?>
<!-- The class path of the differential tests. Nothing is built from it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <!-- As NiFi's own bundles do, so that every library has the version that NiFi ships. -->
  <parent>
    <groupId>org.apache.nifi</groupId>
    <artifactId>nifi-standard-shared-bom</artifactId>
    <version>2.6.0</version>
    <relativePath/>
  </parent>
  <artifactId>millrace-differential</artifactId>
  <packaging>pom</packaging>

  <dependencies>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-mock</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-standard-processors</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-record-serialization-services</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-lookup-service-api</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-http-context-map-api</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-proxy-configuration-api</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-record-sink-api</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-dbcp-service-api</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-database-dialect-service-api</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-oauth2-provider-api</artifactId><version>${project.version}</version></dependency>
  </dependencies>
</project>
