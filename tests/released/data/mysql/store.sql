CREATE TABLE `article_aliases` (
  `url_hash` varchar(32) COLLATE utf8mb4_bin NOT NULL,
  `article_id` bigint NOT NULL,
  `kind` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `url` longtext COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`url_hash`),
  KEY `article_aliases_by_article` (`article_id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO article_aliases VALUES ('0d383287457655944691e097d9bce4c7', 3, 'fetched', 'http://127.94.51.7:11945/news/0');
INSERT INTO article_aliases VALUES ('171594611ab67029e591423196b72e66', 5, 'fetched', 'http://127.94.51.7:11945/news/4');
INSERT INTO article_aliases VALUES ('17bb55af4b6fa1b12bf96fbc9f1c00a6', 1, 'fetched', 'http://127.94.51.7:11945/news/1');
INSERT INTO article_aliases VALUES ('1faaedab93d96fef5dd1453e942833ba', 4, 'canonical', 'http://127.94.51.7:11945/news/3-report');
INSERT INTO article_aliases VALUES ('32f3fa609ca338c950d7d033ef9f5a87', 6, 'fetched', 'http://127.94.51.7:11945/news/5');
INSERT INTO article_aliases VALUES ('364f5a8cc0d6af892906d33641ab3d72', 5, 'canonical', 'http://127.94.51.7:11945/news/4-report');
INSERT INTO article_aliases VALUES ('4b3bd93295eb8ac5f7ab57f526365f69', 2, 'canonical', 'http://127.94.51.7:11945/news/2-report');
INSERT INTO article_aliases VALUES ('4f661baeb92e67ef90901e689245706e', 8, 'fetched', 'http://127.94.51.7:11945/news/7');
INSERT INTO article_aliases VALUES ('51c0f80239f1df36d297ef520d3086d2', 6, 'canonical', 'http://127.94.51.7:11945/news/5-report');
INSERT INTO article_aliases VALUES ('6d8b9b0ffb9eb5b12f3b77bb3c8319f6', 3, 'canonical', 'http://127.94.51.7:11945/news/0-report');
INSERT INTO article_aliases VALUES ('86ddaaabd3aa3f396023b019a7710d9c', 7, 'canonical', 'http://127.94.51.7:11945/news/6-report');
INSERT INTO article_aliases VALUES ('8dd8fc8f3c89e938faa7493dfdeb0d2b', 8, 'canonical', 'http://127.94.51.7:11945/news/7-report');
INSERT INTO article_aliases VALUES ('94660bb688a873a2fd777eb6fd4132fc', 1, 'canonical', 'http://127.94.51.7:11945/news/1-report');
INSERT INTO article_aliases VALUES ('9900a2108f09f6ba8ab80191a12ad7bc', 4, 'fetched', 'http://127.94.51.7:11945/news/3');
INSERT INTO article_aliases VALUES ('bca2f34fe4290e09aa6079b8264ae0d2', 3, 'alias', 'http://127.94.51.7:11945/go/0');
INSERT INTO article_aliases VALUES ('c543142c3e30e0397e869ac6f05ea90f', 7, 'fetched', 'http://127.94.51.7:11945/news/6');
INSERT INTO article_aliases VALUES ('c6b74dcb1d8c8d45baa96c806ff5861a', 2, 'fetched', 'http://127.94.51.7:11945/news/2');
CREATE TABLE `articles` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `task` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `page_key` bigint NOT NULL,
  `url` longtext COLLATE utf8mb4_bin NOT NULL,
  `canonical_url` longtext COLLATE utf8mb4_bin,
  `site` longtext COLLATE utf8mb4_bin NOT NULL,
  `title` longtext COLLATE utf8mb4_bin NOT NULL,
  `published` datetime(6) DEFAULT NULL,
  `published_local` datetime(6) DEFAULT NULL,
  `published_offset` int DEFAULT NULL,
  `published_raw` longtext COLLATE utf8mb4_bin,
  `source` longtext COLLATE utf8mb4_bin,
  `author` longtext COLLATE utf8mb4_bin,
  `language` longtext COLLATE utf8mb4_bin,
  `fetched_at` datetime(6) NOT NULL,
  `text_hash` varchar(32) COLLATE utf8mb4_bin DEFAULT NULL,
  `meta` longtext COLLATE utf8mb4_bin NOT NULL,
  `extra` longtext COLLATE utf8mb4_bin NOT NULL,
  `text` longtext COLLATE utf8mb4_bin NOT NULL,
  `html` longtext COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `articles_by_page` (`task`,`page_key`),
  UNIQUE KEY `articles_by_text` (`text_hash`),
  KEY `articles_by_published` (`published`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB AUTO_INCREMENT=9 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO articles VALUES (1, 'site:daily@20240331T191841Z', -4956546504864703070, 'http://127.94.51.7:11945/news/1', 'http://127.94.51.7:11945/news/1-report', 'daily', 'Report 1', '2020-01-11 00:30:00', '2020-01-11 08:30:00', 28800, '2020-01-11T08:30:00+08:00', 'The Daily', 'Li Wei', 'en', '2024-03-31 19:18:41.669895', 'cc0d507308124adac9bedec4bef73adf', '{}', '{\"kicker\":\"桥 1\"}', 'The council met on day 1 and agreed, after a long debate, to mend bridge 1. The council met on day 1 and agreed, after a long debate, to mend bridge 1. The council met on day 1 and agreed, after a long debate, to mend bridge 1. The council met on day 1 and agreed, after a long debate, to mend bridge 1.', '<div><p>The council met on day 1 and agreed, after a long debate, to mend bridge 1. The council met on day 1 and agreed, after a long debate, to mend bridge 1. The council met on day 1 and agreed, after a long debate, to mend bridge 1. The council met on day 1 and agreed, after a long debate, to mend bridge 1. </p></div>');
INSERT INTO articles VALUES (2, 'site:daily@20240331T191841Z', -6278911680264184315, 'http://127.94.51.7:11945/news/2', 'http://127.94.51.7:11945/news/2-report', 'daily', 'Report 2', '2020-01-12 00:30:00', '2020-01-12 08:30:00', 28800, '2020-01-12T08:30:00+08:00', 'The Daily', 'Li Wei', 'en', '2024-03-31 19:18:41.671143', '82c73319e90ed95c57d946234dd5130d', '{}', '{\"kicker\":\"桥 2\"}', 'The council met on day 2 and agreed, after a long debate, to mend bridge 2. The council met on day 2 and agreed, after a long debate, to mend bridge 2. The council met on day 2 and agreed, after a long debate, to mend bridge 2. The council met on day 2 and agreed, after a long debate, to mend bridge 2.', '<div><p>The council met on day 2 and agreed, after a long debate, to mend bridge 2. The council met on day 2 and agreed, after a long debate, to mend bridge 2. The council met on day 2 and agreed, after a long debate, to mend bridge 2. The council met on day 2 and agreed, after a long debate, to mend bridge 2. </p></div>');
INSERT INTO articles VALUES (3, 'site:daily@20240331T191841Z', 5984132362389711917, 'http://127.94.51.7:11945/news/0', 'http://127.94.51.7:11945/news/0-report', 'daily', 'Report 0', '2020-01-10 00:30:00', '2020-01-10 08:30:00', 28800, '2020-01-10T08:30:00+08:00', 'The Daily', 'Li Wei', 'en', '2024-03-31 19:18:41.707329', '65c9c6a43e04ab38908010c241819b6b', '{}', '{\"kicker\":\"桥 0\"}', 'The council met on day 0 and agreed, after a long debate, to mend bridge 0. The council met on day 0 and agreed, after a long debate, to mend bridge 0. The council met on day 0 and agreed, after a long debate, to mend bridge 0. The council met on day 0 and agreed, after a long debate, to mend bridge 0.', '<div><p>The council met on day 0 and agreed, after a long debate, to mend bridge 0. The council met on day 0 and agreed, after a long debate, to mend bridge 0. The council met on day 0 and agreed, after a long debate, to mend bridge 0. The council met on day 0 and agreed, after a long debate, to mend bridge 0. </p></div>');
INSERT INTO articles VALUES (4, 'site:daily@20240331T191849Z', -8919979416015174661, 'http://127.94.51.7:11945/news/3', 'http://127.94.51.7:11945/news/3-report', 'daily', 'Report 3', '2020-01-13 00:30:00', '2020-01-13 08:30:00', 28800, '2020-01-13T08:30:00+08:00', 'The Daily', 'Li Wei', 'en', '2024-03-31 19:18:49.290937', '6b19cec749e77c999ad28f18ec7da6b3', '{}', '{\"kicker\":\"桥 3\"}', 'The council met on day 3 and agreed, after a long debate, to mend bridge 3. The council met on day 3 and agreed, after a long debate, to mend bridge 3. The council met on day 3 and agreed, after a long debate, to mend bridge 3. The council met on day 3 and agreed, after a long debate, to mend bridge 3.', '<div><p>The council met on day 3 and agreed, after a long debate, to mend bridge 3. The council met on day 3 and agreed, after a long debate, to mend bridge 3. The council met on day 3 and agreed, after a long debate, to mend bridge 3. The council met on day 3 and agreed, after a long debate, to mend bridge 3. </p></div>');
INSERT INTO articles VALUES (5, 'site:daily@20240331T191849Z', -4473406790456791135, 'http://127.94.51.7:11945/news/4', 'http://127.94.51.7:11945/news/4-report', 'daily', 'Report 4', '2020-01-14 00:30:00', '2020-01-14 08:30:00', 28800, '2020-01-14T08:30:00+08:00', 'The Daily', 'Li Wei', 'en', '2024-03-31 19:18:49.292411', '17c19a28e98a6759630fa52dfc9ba828', '{}', '{\"kicker\":\"桥 4\"}', 'The council met on day 4 and agreed, after a long debate, to mend bridge 4. The council met on day 4 and agreed, after a long debate, to mend bridge 4. The council met on day 4 and agreed, after a long debate, to mend bridge 4. The council met on day 4 and agreed, after a long debate, to mend bridge 4.', '<div><p>The council met on day 4 and agreed, after a long debate, to mend bridge 4. The council met on day 4 and agreed, after a long debate, to mend bridge 4. The council met on day 4 and agreed, after a long debate, to mend bridge 4. The council met on day 4 and agreed, after a long debate, to mend bridge 4. </p></div>');
INSERT INTO articles VALUES (6, 'site:daily@20240331T191849Z', -160320458720097080, 'http://127.94.51.7:11945/news/5', 'http://127.94.51.7:11945/news/5-report', 'daily', 'Report 5', '2020-01-15 00:30:00', '2020-01-15 08:30:00', 28800, '2020-01-15T08:30:00+08:00', 'The Daily', 'Li Wei', 'en', '2024-03-31 19:18:49.294072', '54c1b8f65cd2979f701e9dd0c607f922', '{}', '{\"kicker\":\"桥 5\"}', 'The council met on day 5 and agreed, after a long debate, to mend bridge 5. The council met on day 5 and agreed, after a long debate, to mend bridge 5. The council met on day 5 and agreed, after a long debate, to mend bridge 5. The council met on day 5 and agreed, after a long debate, to mend bridge 5.', '<div><p>The council met on day 5 and agreed, after a long debate, to mend bridge 5. The council met on day 5 and agreed, after a long debate, to mend bridge 5. The council met on day 5 and agreed, after a long debate, to mend bridge 5. The council met on day 5 and agreed, after a long debate, to mend bridge 5. </p></div>');
INSERT INTO articles VALUES (7, 'site:daily@20240331T191849Z', 4276158546871269773, 'http://127.94.51.7:11945/news/6', 'http://127.94.51.7:11945/news/6-report', 'daily', 'Report 6', '2020-01-16 00:30:00', '2020-01-16 08:30:00', 28800, '2020-01-16T08:30:00+08:00', 'The Daily', 'Li Wei', 'en', '2024-03-31 19:18:49.295588', '4551bfbd073564a1f0fb288a2d5733ce', '{}', '{\"kicker\":\"桥 6\"}', 'The council met on day 6 and agreed, after a long debate, to mend bridge 6. The council met on day 6 and agreed, after a long debate, to mend bridge 6. The council met on day 6 and agreed, after a long debate, to mend bridge 6. The council met on day 6 and agreed, after a long debate, to mend bridge 6.', '<div><p>The council met on day 6 and agreed, after a long debate, to mend bridge 6. The council met on day 6 and agreed, after a long debate, to mend bridge 6. The council met on day 6 and agreed, after a long debate, to mend bridge 6. The council met on day 6 and agreed, after a long debate, to mend bridge 6. </p></div>');
INSERT INTO articles VALUES (8, 'site:daily@20240331T191900Z', 3269332709741222583, 'http://127.94.51.7:11945/news/7', 'http://127.94.51.7:11945/news/7-report', 'daily', 'Report 7', '2020-01-17 00:30:00', '2020-01-17 08:30:00', 28800, '2020-01-17T08:30:00+08:00', 'The Daily', 'Li Wei', 'en', '2024-03-31 19:19:00.387014', 'a6c98d0c5ad1ef27f555292499a7fc4d', '{}', '{\"kicker\":\"桥 7\"}', 'The council met on day 7 and agreed, after a long debate, to mend bridge 7. The council met on day 7 and agreed, after a long debate, to mend bridge 7. The council met on day 7 and agreed, after a long debate, to mend bridge 7. The council met on day 7 and agreed, after a long debate, to mend bridge 7.', '<div><p>The council met on day 7 and agreed, after a long debate, to mend bridge 7. The council met on day 7 and agreed, after a long debate, to mend bridge 7. The council met on day 7 and agreed, after a long debate, to mend bridge 7. The council met on day 7 and agreed, after a long debate, to mend bridge 7. </p></div>');
CREATE TABLE `frontier_overflow` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `chunk` varchar(700) COLLATE utf8mb4_bin NOT NULL,
  `part` int NOT NULL,
  `task` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `data` longblob NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `frontier_overflow_by_chunk` (`chunk`,`part`),
  KEY `frontier_overflow_by_task` (`task`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO frontier_overflow VALUES (1, 'c9dce7be428075ec0', 0, 'spilled', x'28b52ffd607e010d0300c40300000023403120312030203020687474703a2f2f3132372e39342e35312e353a31313934352f383900000024313031323334353637383932303132330f00402940798112838701a500e50125034a01ca034a06940294d75225068e7ef5a827');
CREATE TABLE `items` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `task` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `page_key` bigint NOT NULL,
  `position` int NOT NULL,
  `url` longtext COLLATE utf8mb4_bin NOT NULL,
  `stage` longtext COLLATE utf8mb4_bin NOT NULL,
  `fetched_at` datetime(6) NOT NULL,
  `article_id` bigint DEFAULT NULL,
  `meta` longtext COLLATE utf8mb4_bin NOT NULL,
  `fields` longtext COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `items_by_key` (`task`,`page_key`,`position`),
  KEY `items_by_article` (`article_id`,`id`),
  KEY `items_by_task` (`task`,`id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB AUTO_INCREMENT=13 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO items VALUES (1, 'site:daily@20240331T191841Z', -4956546504864703070, -1, 'http://127.94.51.7:11945/news/1', 'page', '2024-03-31 19:18:41.669895', 1, '{}', '{}');
INSERT INTO items VALUES (2, 'site:daily@20240331T191841Z', -6278911680264184315, -1, 'http://127.94.51.7:11945/news/2', 'page', '2024-03-31 19:18:41.671143', 2, '{}', '{}');
INSERT INTO items VALUES (3, 'site:daily@20240331T191841Z', 5984132362389711917, -1, 'http://127.94.51.7:11945/news/0', 'page', '2024-03-31 19:18:41.707329', 3, '{}', '{}');
INSERT INTO items VALUES (4, 'site:daily@20240331T191849Z', -8919979416015174661, -1, 'http://127.94.51.7:11945/news/3', 'page', '2024-03-31 19:18:49.290937', 4, '{}', '{}');
INSERT INTO items VALUES (5, 'site:daily@20240331T191849Z', -4473406790456791135, -1, 'http://127.94.51.7:11945/news/4', 'page', '2024-03-31 19:18:49.292411', 5, '{}', '{}');
INSERT INTO items VALUES (6, 'site:daily@20240331T191849Z', -160320458720097080, -1, 'http://127.94.51.7:11945/news/5', 'page', '2024-03-31 19:18:49.294072', 6, '{}', '{}');
INSERT INTO items VALUES (7, 'site:daily@20240331T191849Z', 4276158546871269773, -1, 'http://127.94.51.7:11945/news/6', 'page', '2024-03-31 19:18:49.295588', 7, '{}', '{}');
INSERT INTO items VALUES (8, 'site:daily@20240331T191900Z', 3269332709741222583, -1, 'http://127.94.51.7:11945/news/7', 'page', '2024-03-31 19:19:00.387014', 8, '{}', '{}');
INSERT INTO items VALUES (9, 'staged', -177840075258099165, 0, 'http://127.94.51.4:11945/cups/0', 'product', '2024-03-31 19:19:00.427442', NULL, '{\"buyer\":\"茶馆\",\"shelf\":\"cups\"}', '{\"name\":\"Product /cups/0\",\"sizes\":[1,2.5,null],\"place\":0}');
INSERT INTO items VALUES (10, 'staged', 7839006801977769464, 0, 'http://127.94.51.4:11945/cups/1', 'product', '2024-03-31 19:19:00.428106', NULL, '{\"buyer\":\"茶馆\",\"shelf\":\"cups\"}', '{\"name\":\"Product /cups/1\",\"sizes\":[1,2.5,null],\"place\":1}');
INSERT INTO items VALUES (11, 'staged', 6296198048175500273, 0, 'http://127.94.51.4:11945/cups/2', 'product', '2024-03-31 19:19:00.428664', NULL, '{\"buyer\":\"茶馆\",\"shelf\":\"cups\"}', '{\"name\":\"Product /cups/2\",\"sizes\":[1,2.5,null],\"place\":2}');
INSERT INTO items VALUES (12, 'staged', 7206447044109401289, 0, 'http://127.94.51.4:11945/pots/0', 'product', '2024-03-31 19:19:00.429211', NULL, '{\"buyer\":\"茶馆\",\"shelf\":\"pots\"}', '{\"name\":\"Product /pots/0\",\"sizes\":[1,2.5,null],\"place\":0}');
CREATE TABLE `page_bodies` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `task` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `page_key` bigint NOT NULL,
  `part` int NOT NULL,
  `headers` longtext COLLATE utf8mb4_bin,
  `coding` longtext COLLATE utf8mb4_bin,
  `data` longblob NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `page_bodies_by_key` (`task`,`page_key`,`part`)
) ENGINE=InnoDB AUTO_INCREMENT=31 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO page_bodies VALUES (1, 'done', -6690512749174908129, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"20\"]]', 'zstd', x'28b52ffd2014a100003c7469746c653e2f646f6e653c2f7469746c653e');
INSERT INTO page_bodies VALUES (2, 'site:daily@20240331T191841Z', 7906582374033789360, 0, '[[\"etag\",\"\\\"home\\\"\"],[\"content-type\",\"text/html\"],[\"content-length\",\"52\"]]', 'zstd', x'28b52ffd2034a101003c7469746c653e546865204461696c793c2f7469746c653e3c6120687265663d222f6c6973742f31223e6c6973742f313c2f613e');
INSERT INTO page_bodies VALUES (3, 'repeating@20240331T191841Z', 7875749986963489364, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"21\"]]', 'zstd', x'28b52ffd2015a900003c7469746c653e2f6461696c793c2f7469746c653e');
INSERT INTO page_bodies VALUES (4, 'site:daily@20240331T191841Z', -1141920277383682255, 0, '[[\"etag\",\"\\\"3\\\"\"],[\"content-type\",\"text/html\"],[\"content-length\",\"104\"]]', 'zstd', x'28b52ffd20683d020074033c7469746c653e546865204461696c793c2f3c6120687265663d222f676f2f30223e676f2f303c2f616e6577732f31223e32323c2f613e050020939f09ac0c7ea769689861');
INSERT INTO page_bodies VALUES (5, 'default', -9036781043263532692, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"21\"]]', 'zstd', x'28b52ffd2015a900003c7469746c653e2f66697273743c2f7469746c653e');
INSERT INTO page_bodies VALUES (6, 'done', -39488968729427237, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"0\"]]', 'zstd', x'28b52ffd2000010000');
INSERT INTO page_bodies VALUES (7, 'site:daily@20240331T191841Z', 7377292313280887271, 0, '[[\"location\",\"/news/0\"],[\"content-type\",\"text/html\"],[\"content-length\",\"0\"]]', 'zstd', x'28b52ffd2000010000');
INSERT INTO page_bodies VALUES (8, 'site:daily@20240331T191841Z', -4956546504864703070, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"597\"]]', 'zstd', x'28b52ffd605501c50800e6133e29a0256903ffff8f3eabea24e0b796e25b26d12049d229659acf5a31cf7a99886f58afdc96281aa8e21a3100340034008baa78a4c310603f8982634bb7abfdf9aec471cc85b7d3a38deb3d486e883c32e5c707398062f7fdaa9c13c5d7a55bbe690832400e0891d291d0810cc8c04bff00c68d6997604084ddea8f9b341f19be0809cd02b2011092777e7f2be36bcfd88497f5dce72f9f9774bd9cf156724328a8aa89ef99463355be90399ad24081032af262f5226198752b7d21a32ab5a3a9a952851072400408058addea8f7b54359a1d55f068414a5658c74432e725df67817f13cc52f1e77233f22b360b8c392a9bcc375336cbd2030900dd270828a0d50c823afd333adf551e6b55f28c2611101ad963530f');
INSERT INTO page_bodies VALUES (9, 'site:daily@20240331T191841Z', -6278911680264184315, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"597\"]]', 'zstd', x'28b52ffd605501bd0800e6d33d28a017a40dffff8f8aff1709d8d6527ccb241a24493aa5cc5cd62c67f89d883f5668e5274503555c033100340034008baa68a4c320603f0982634bb7abfdf9aec471cc84b7d3a38deb1d90dc0c6964ca8f0f7201c5eefb5539278aaf4bb77cd30812801490211dc6810c9450e2a5ff00e3c6b43b2820c26ef5c74d9a8f0c5f84836603d90406c93bbfbf95f1b5576cc2cb7aee732f9f9774bd5cf156723328a8aa89ef99453355be90399a524182052a726275226198752b7d21a3ea68478fa64a154248010140288addea8f7b542d9a1d55f0688094acb08e8764ce4bbe4f02ff1e98a5e2cfe566e4476c1218735436996fa66c96a5070900dd270828a0d50c823afd333adf551e6b55f28c2611101ad963530f');
INSERT INTO page_bodies VALUES (10, 'site:daily@20240331T191841Z', 5984132362389711917, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"597\"]]', 'zstd', x'28b52ffd605501ad0800e6533d27b0271d0cc31cb2a4b2c51292ca2165dac44bb9499232d38e105421e4b4c36d64a76c2b1c376611310034003300cda688287210dad1c2e8c8d2b16afe9cd5e23a66c39b5bb48f6b3c90cd1489a4e6c707bb20b5fbf69bbc17c6d9a56b9e6d8a0a2809556882248a284211ddb43f58cd9ce6160ea8b453ed232fcfc7862f42436b836c0486e5bddf9fcaf8d83b78e9863df93b2fbf9b744db9e3a96ca64870d313df3b8fb636394307ada642c2428add50adb1380e3b95ced0d99430b409dbb449554928806aa99d6a1f196d7ab4853641b4019acdac1617b9bc9b7c9f877e5ef44ac69f4bced8cfe03caceec8702ee7d47c78a5070900dd270828a0d50c823afd333adf551e6b55f28c2611101ad963530f');
INSERT INTO page_bodies VALUES (11, 'site:daily@20240331T191849Z', 7906582374033789360, 0, '[[\"etag\",\"\\\"home\\\"\"],[\"content-type\",\"text/html\"],[\"content-length\",\"52\"]]', 'zstd', x'28b52ffd2034a101003c7469746c653e546865204461696c793c2f7469746c653e3c6120687265663d222f6c6973742f31223e6c6973742f313c2f613e');
INSERT INTO page_bodies VALUES (12, 'site:daily@20240331T191849Z', -1141920277383682255, 0, '[[\"etag\",\"\\\"7\\\"\"],[\"content-type\",\"text/html\"],[\"content-length\",\"216\"]]', 'zstd', x'28b52ffd20d8f50200f4033c7469746c653e546865204461696c793c2f3c6120687265663d222f676f2f30223e676f2f303c2f616e6577732f31223e323233333434353536363c2f613e0d002013900e640c2401d981c44026201dc8f867b22b83df691a1a6618');
INSERT INTO page_bodies VALUES (13, 'site:daily@20240331T191849Z', -8919979416015174661, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"597\"]]', 'zstd', x'28b52ffd605501bd0800e6d33d28b025e90cc31c8125955d2c21a91c52a64d7c929b24299351270a15e2c8690777932d65dbf8b8318b3100340034008daa7824c811c08e1605c7966e57fbf35d8be3980b6fa7481fd75b90dc107964921f1fe403c5eefb55392f8caf4bd77cd34a4a94434224c881a4231992819bfe008c9bd32ec1800abbd51f77793e327c11129a01641b1096777e7f2be36bcfd8859bf5dce72f9f9b74bd9cf156724328a8ea89ef9d463355bed0419a2481010554e4c5eac5e238eb56fa424715d290224d95aa9494431a48298addea8f8b54359a215510294192ccb08e8964ce4dbecf02ff269825e3cfe566e4576c1618736436996f26f92c4b0f0900dd270828a0d50c823afd333adf551e6b55f28c2611101ad963530f');
INSERT INTO page_bodies VALUES (14, 'site:daily@20240331T191849Z', -4473406790456791135, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"597\"]]', 'zstd', x'28b52ffd605501d50800e6933e29b025e90cc31c8125955d2c21a91c52a64d7c929b24299351272223e2c869676037b2a56c1b1f3766113200350034008daa7824c821c08e1605c7966e57fbf35d8be3980b6fa7481fd77b90dc107964921f1fe4008addf7ab725e185f97aef9a6014a32500e09912007928e6448066efa07306e4ebb04032aec567fdce5f9c8f045486816900d80b0bcf3fb5b195f7bc62edcace73e072f9f9b74bd9cf156724328a8ea89ef9d463355bed0419aa481020754e4c5eac5e238eb56fa424715d290224d95aa9494432248298addea8f8b54359a215510694192ccb08e8964ce4dbecf02ff269825e3cfe566e4576c1618736436996f26f92c4b0f0900dd270828a0d50c823afd333adf551e6b55f28c2611101ad963530f');
INSERT INTO page_bodies VALUES (15, 'site:daily@20240331T191849Z', -160320458720097080, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"597\"]]', 'zstd', x'28b52ffd605501d50800e6933e29b025e90cc31c8125955d2c21a91c52a64d7c929b24299351272223e2c869d77d1bd952b68d8f1bb3083200350034008daa7824c821c08e1605c7966e57fbf35d8be3980b6fa7481fd77b90dc107964921f1fe4008addf7ab725e185f97aef9a6014a32500e09912007928e6448066efa07306e4ebb04032aec567fdce5f9c8f045486816900d80b0bcf3fb5b195f7bc62edcace73e072f9f9b74bd9cf156724328a8ea89ef9d463355bed0419aa481020754e4c5eac5e238eb56fa424715d290224d95aa9494432248298addea8f8b54359a215510694192ccb08e8964ce4dbecf02ff269825e3cfe566e4576c1618736436996f26f92c4b0f0900dd270828a0d50c823afd333adf551e6b55f28c2611101ad963530f');
INSERT INTO page_bodies VALUES (16, 'site:daily@20240331T191849Z', 4276158546871269773, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"597\"]]', 'zstd', x'28b52ffd605501d50800e6933e29b025e90cc31c8125955d2c21a91c52a64d7c929b24299351272223e2c86993c168644bd9363e6ecc223200350034008daa7824c821c08e1605c7966e57fbf35d8be3980b6fa7481fd77b90dc107964921f1fe4008addf7ab725e185f97aef9a6014a32500e09912007928e6448066efa07306e4ebb04032aec567fdce5f9c8f045486816900d80b0bcf3fb5b195f7bc62edcace73e072f9f9b74bd9cf156724328a8ea89ef9d463355bed0419aa481020754e4c5eac5e238eb56fa424715d290224d95aa9494432248298addea8f8b54359a215510694192ccb08e8964ce4dbecf02ff269825e3cfe566e4576c1618736436996f26f92c4b0f0900dd270828a0d50c823afd333adf551e6b55f28c2611101ad963530f');
INSERT INTO page_bodies VALUES (17, 'site:daily@20240331T191900Z', 7906582374033789360, 0, '[[\"etag\",\"\\\"home\\\"\"],[\"content-type\",\"text/html\"],[\"content-length\",\"52\"]]', 'zstd', x'28b52ffd2000010000');
INSERT INTO page_bodies VALUES (18, 'half-done', -3979644918889026429, 0, '[[\"set-cookie\",\"reader=ada\"],[\"content-type\",\"text/html\"],[\"content-length\",\"198\"]]', 'zstd', x'28b52ffd20c64d030012461317a0276d881201dd667711f22415bef41bc9ab7beeaad0097e195107166a22eac042579fa6d5e71913c933a652be4ad23091344c0403aa62e165bf35fdb62850ee18c0adec707e0628f0e5e25a09003b655415c23d6550114c4e99839281c59d392323d85c02');
INSERT INTO page_bodies VALUES (19, 'staged', 479762968852423482, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"67\"]]', 'zstd', x'28b52ffd2043e5010024033c7469746c653e53686f703c2f3c6120687265663d222f63757073223e637570733c2f61706f7473223e706f74733c2f613e0200779ae643f902');
INSERT INTO page_bodies VALUES (20, 'site:daily@20240331T191900Z', -1141920277383682255, 0, '[[\"etag\",\"\\\"10\\\"\"],[\"content-type\",\"text/html\"],[\"content-length\",\"370\"]]', 'zstd', x'28b52ffd60720015040052c5131980c70d8c39f1d16eddd20486639c98edffee6ecb57daa21c17ba97efddb0a7f76ed81322821c876114456b8cada59422e20a0626ec255e278af03a390418b02b67f3f2c02c1b38ac0894995f3e031700461106e801978124203b9018c804a403190349407620319009480732069280ec406220939f09ac0c7ea769689861');
INSERT INTO page_bodies VALUES (21, 'staged', -6944065832828709105, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"104\"]]', 'zstd', x'28b52ffd2068d5010064023c7469746c653e2f637570733c2f3c6120687265663d222f30223e3c2f61313132323c2f613e07002013900e64ec27722b9373de0386a904');
INSERT INTO page_bodies VALUES (22, 'staged', -7597733245897829682, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"104\"]]', 'zstd', x'28b52ffd2068d5010064023c7469746c653e2f706f74733c2f3c6120687265663d222f30223e3c2f61313132323c2f613e07002013900e64ec27722b9373de0386a904');
INSERT INTO page_bodies VALUES (23, 'half-done', 9083798955881281629, 0, '[[\"content-encoding\",\"gzip\"],[\"content-type\",\"text/html; charset=gb18030\"],[\"content-length\",\"42\"]]', 'gzip', x'1f8b0800000000000203b329c92cc949b5dbf4424761e18692d4c4851b6df4214200cfcdb3d51a000000');
INSERT INTO page_bodies VALUES (24, 'half-done', -4445048001754134606, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"9\"]]', 'zstd', x'28b52ffd20094900006e6f7420666f756e64');
INSERT INTO page_bodies VALUES (25, 'site:daily@20240331T191900Z', 3269332709741222583, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"597\"]]', 'zstd', x'28b52ffd605501d50800e6933e29b025e90cc31c8125955d2c21a91c52a64d7c929b24299351272223e2c869afe336b2a56c1b1f3766113200350034008daa7824c821c08e1605c7966e57fbf35d8be3980b6fa7481fd77b90dc107964921f1fe4008addf7ab725e185f97aef9a6014a32500e09912007928e6448066efa07306e4ebb04032aec567fdce5f9c8f045486816900d80b0bcf3fb5b195f7bc62edcace73e072f9f9b74bd9cf156724328a8ea89ef9d463355bed0419aa481020754e4c5eac5e238eb56fa424715d290224d95aa9494432248298addea8f8b54359a215510694192ccb08e8964ce4dbecf02ff269825e3cfe566e4576c1618736436996f26f92c4b0f0900dd270828a0d50c823afd333adf551e6b55f28c2611101ad963530f');
INSERT INTO page_bodies VALUES (26, 'half-done', -5378328526363962851, 0, '[[\"location\",\"/new\"],[\"content-type\",\"text/html\"],[\"content-length\",\"0\"]]', 'zstd', x'28b52ffd2000010000');
INSERT INTO page_bodies VALUES (27, 'staged', -177840075258099165, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"24\"]]', 'zstd', x'28b52ffd2018c100003c68313e50726f64756374202f637570732f303c2f68313e');
INSERT INTO page_bodies VALUES (28, 'staged', 7839006801977769464, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"24\"]]', 'zstd', x'28b52ffd2018c100003c68313e50726f64756374202f637570732f313c2f68313e');
INSERT INTO page_bodies VALUES (29, 'staged', 6296198048175500273, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"24\"]]', 'zstd', x'28b52ffd2018c100003c68313e50726f64756374202f637570732f323c2f68313e');
INSERT INTO page_bodies VALUES (30, 'staged', 7206447044109401289, 0, '[[\"content-type\",\"text/html\"],[\"content-length\",\"24\"]]', 'zstd', x'28b52ffd2018c100003c68313e50726f64756374202f706f74732f303c2f68313e');
CREATE TABLE `pages` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `task` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `page_key` bigint NOT NULL,
  `url` longtext COLLATE utf8mb4_bin NOT NULL,
  `url_hash` bigint NOT NULL,
  `fetched_at` datetime(6) NOT NULL,
  `status` int DEFAULT NULL,
  `title` longtext COLLATE utf8mb4_bin,
  `failed` tinyint(1) NOT NULL,
  `error` longtext COLLATE utf8mb4_bin,
  `redirect_to` longtext COLLATE utf8mb4_bin,
  `content_type` longtext COLLATE utf8mb4_bin,
  `method` longtext COLLATE utf8mb4_bin NOT NULL,
  `stage` longtext COLLATE utf8mb4_bin NOT NULL,
  `depth` int NOT NULL,
  `attempts` int NOT NULL,
  `seconds` double NOT NULL,
  `meta` longtext COLLATE utf8mb4_bin NOT NULL,
  `entry` longtext COLLATE utf8mb4_bin,
  PRIMARY KEY (`id`),
  UNIQUE KEY `pages_by_key` (`task`,`page_key`),
  KEY `pages_failed` (`failed`,`id`),
  KEY `pages_failed_by_task` (`task`,`failed`,`id`),
  KEY `pages_by_url` (`url_hash`),
  KEY `pages_by_task` (`task`,`id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB AUTO_INCREMENT=34 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO pages VALUES (1, 'done', -6690512749174908129, 'http://127.94.51.6:11945/done', -6994310455645696339, '2024-03-31 19:18:41.524597', 200, '/done', 0, NULL, NULL, 'text/html', 'GET', 'page', 0, 1, 0.16476083500003824e0, '{\"path\":\"/done\"}', NULL);
INSERT INTO pages VALUES (2, 'site:daily@20240331T191841Z', 7906582374033789360, 'http://127.94.51.7:11945/', 7906582374033789360, '2024-03-31 19:18:41.526502', 200, 'The Daily', 0, NULL, NULL, 'text/html', 'GET', 'page', 0, 1, 0.01482385599990721e0, '{}', NULL);
INSERT INTO pages VALUES (3, 'repeating@20240331T191841Z', 7875749986963489364, 'http://127.94.51.6:11945/daily', 7875749986963489364, '2024-03-31 19:18:41.648690', 200, '/daily', 0, NULL, NULL, 'text/html', 'GET', 'page', 0, 1, 0.004373576000034518e0, '{}', NULL);
INSERT INTO pages VALUES (4, 'site:daily@20240331T191841Z', -1141920277383682255, 'http://127.94.51.7:11945/list/1', -1141920277383682255, '2024-03-31 19:18:41.654078', 200, 'The Daily', 0, NULL, NULL, 'text/html', 'GET', 'page', 1, 1, 0.0026827589999811607e0, '{}', NULL);
INSERT INTO pages VALUES (5, 'default', -9036781043263532692, 'http://127.94.51.8:11945/first', -9036781043263532692, '2024-03-31 19:18:41.654354', 200, '/first', 0, NULL, NULL, 'text/html', 'GET', 'page', 0, 1, 0.0021004650000122638e0, '{}', NULL);
INSERT INTO pages VALUES (6, 'done', -39488968729427237, 'http://127.94.51.6:11945/mended', -1970312687191865944, '2024-03-31 19:18:41.667923', 404, NULL, 1, 'HTTP 404', NULL, 'text/html', 'GET', 'page', 0, 1, 0.0036770740000520163e0, '{\"path\":\"/mended\"}', '@1 0 0 0 http://127.94.51.6:11945/mended {\"meta\":{\"path\":\"/mended\"},\"key\":\"6dc9d03af9d5d6ac\",\"seed\":true}');
INSERT INTO pages VALUES (7, 'site:daily@20240331T191841Z', 7377292313280887271, 'http://127.94.51.7:11945/go/0', 7377292313280887271, '2024-03-31 19:18:41.668148', 302, NULL, 0, NULL, 'http://127.94.51.7:11945/news/0', 'text/html', 'GET', 'page', 2, 1, 0.0035617429999774686e0, '{}', NULL);
INSERT INTO pages VALUES (8, 'site:daily@20240331T191841Z', -4956546504864703070, 'http://127.94.51.7:11945/news/1', -4956546504864703070, '2024-03-31 19:18:41.669895', 200, 'Report 1 - The Daily', 0, NULL, NULL, 'text/html', 'GET', 'page', 2, 1, 0.0004728610000483968e0, '{}', NULL);
INSERT INTO pages VALUES (9, 'site:daily@20240331T191841Z', -6278911680264184315, 'http://127.94.51.7:11945/news/2', -6278911680264184315, '2024-03-31 19:18:41.671143', 200, 'Report 2 - The Daily', 0, NULL, NULL, 'text/html', 'GET', 'page', 2, 1, 0.000370960999930503e0, '{}', NULL);
INSERT INTO pages VALUES (10, 'site:daily@20240331T191841Z', 5984132362389711917, 'http://127.94.51.7:11945/news/0', 5984132362389711917, '2024-03-31 19:18:41.707329', 200, 'Report 0 - The Daily', 0, NULL, NULL, 'text/html', 'GET', 'page', 2, 1, 0.0009979800000792238e0, '{}', NULL);
INSERT INTO pages VALUES (11, 'site:daily@20240331T191849Z', 7906582374033789360, 'http://127.94.51.7:11945/', 7906582374033789360, '2024-03-31 19:18:49.264423', 200, 'The Daily', 0, NULL, NULL, 'text/html', 'GET', 'page', 0, 1, 0.0009980040000527879e0, '{}', NULL);
INSERT INTO pages VALUES (12, 'site:daily@20240331T191849Z', -1141920277383682255, 'http://127.94.51.7:11945/list/1', -1141920277383682255, '2024-03-31 19:18:49.278813', 200, 'The Daily', 0, NULL, NULL, 'text/html', 'GET', 'page', 1, 1, 0.0008550280000463317e0, '{}', NULL);
INSERT INTO pages VALUES (13, 'site:daily@20240331T191849Z', -8919979416015174661, 'http://127.94.51.7:11945/news/3', -8919979416015174661, '2024-03-31 19:18:49.290937', 200, 'Report 3 - The Daily', 0, NULL, NULL, 'text/html', 'GET', 'page', 2, 1, 0.0017256999999517575e0, '{}', NULL);
INSERT INTO pages VALUES (14, 'site:daily@20240331T191849Z', -4473406790456791135, 'http://127.94.51.7:11945/news/4', -4473406790456791135, '2024-03-31 19:18:49.292411', 200, 'Report 4 - The Daily', 0, NULL, NULL, 'text/html', 'GET', 'page', 2, 1, 0.0006465589999606891e0, '{}', NULL);
INSERT INTO pages VALUES (15, 'site:daily@20240331T191849Z', -160320458720097080, 'http://127.94.51.7:11945/news/5', -160320458720097080, '2024-03-31 19:18:49.294072', 200, 'Report 5 - The Daily', 0, NULL, NULL, 'text/html', 'GET', 'page', 2, 1, 0.0007738479999943593e0, '{}', NULL);
INSERT INTO pages VALUES (16, 'site:daily@20240331T191849Z', 4276158546871269773, 'http://127.94.51.7:11945/news/6', 4276158546871269773, '2024-03-31 19:18:49.295588', 200, 'Report 6 - The Daily', 0, NULL, NULL, 'text/html', 'GET', 'page', 2, 1, 0.0005234159999645271e0, '{}', NULL);
INSERT INTO pages VALUES (17, 'site:daily@20240331T191900Z', 7906582374033789360, 'http://127.94.51.7:11945/', 7906582374033789360, '2024-03-31 19:19:00.304648', 304, NULL, 0, NULL, NULL, 'text/html', 'GET', 'page', 0, 1, 0.00843896699996094e0, '{}', NULL);
INSERT INTO pages VALUES (18, 'half-done', -3979644918889026429, 'http://127.94.51.1:11945/', -3979644918889026429, '2024-03-31 19:19:00.331162', 200, 'Library', 0, NULL, NULL, 'text/html', 'GET', 'page', 0, 1, 0.012375414999951317e0, '{}', NULL);
INSERT INTO pages VALUES (19, 'staged', 479762968852423482, 'http://127.94.51.4:11945/', -8677376696911078544, '2024-03-31 19:19:00.331817', 200, 'Shop', 0, NULL, NULL, 'text/html', 'GET', 'shelves', 0, 1, 0.008154639999929714e0, '{\"buyer\":\"茶馆\"}', NULL);
INSERT INTO pages VALUES (20, 'spilled', -3123169723102673361, 'http://127.94.51.5:11945/', -3123169723102673361, '2024-03-31 19:19:00.332060', 200, 'Index', 0, NULL, NULL, 'text/html', 'GET', 'page', 0, 1, 0.006065114999955767e0, '{}', NULL);
INSERT INTO pages VALUES (21, 'site:daily@20240331T191900Z', -1141920277383682255, 'http://127.94.51.7:11945/list/1', -1141920277383682255, '2024-03-31 19:19:00.336063', 200, 'The Daily', 0, NULL, NULL, 'text/html', 'GET', 'page', 1, 1, 0.006551966999950309e0, '{}', NULL);
INSERT INTO pages VALUES (22, 'staged', -6944065832828709105, 'http://127.94.51.4:11945/cups', -915351123185574992, '2024-03-31 19:19:00.380317', 200, '/cups', 0, NULL, NULL, 'text/html', 'GET', 'shelf', 1, 1, 0.0012696830000322734e0, '{\"buyer\":\"茶馆\",\"shelf\":\"cups\"}', NULL);
INSERT INTO pages VALUES (23, 'staged', -7597733245897829682, 'http://127.94.51.4:11945/pots', -4958007381014733158, '2024-03-31 19:19:00.391149', 200, '/pots', 0, NULL, NULL, 'text/html', 'GET', 'shelf', 1, 1, 0.00887385099997573e0, '{\"buyer\":\"茶馆\",\"shelf\":\"pots\"}', NULL);
INSERT INTO pages VALUES (24, 'half-done', 9083798955881281629, 'http://127.94.51.1:11945/tea', 9083798955881281629, '2024-03-31 19:19:00.385284', 200, '茶, “tea”', 0, NULL, NULL, 'text/html; charset=gb18030', 'GET', 'page', 1, 1, 0.011713953000025867e0, '{}', NULL);
INSERT INTO pages VALUES (25, 'half-done', -4445048001754134606, 'http://127.94.51.1:11945/missing', -4445048001754134606, '2024-03-31 19:19:00.392206', 404, NULL, 1, 'HTTP 404', NULL, 'text/html', 'GET', 'page', 1, 1, 0.005815084999994724e0, '{}', '@1 1 0 0 http://127.94.51.1:11945/missing');
INSERT INTO pages VALUES (26, 'spilled', -7377024206479999023, 'http://127.94.51.5:11945/0', -7377024206479999023, '2024-03-31 19:19:00.380753', 200, '/0', 0, NULL, NULL, 'text/html', 'GET', 'page', 1, 1, 0.0012322579999590744e0, '{}', NULL);
INSERT INTO pages VALUES (27, 'spilled', 7097778972258647269, 'http://127.94.51.5:11945/1', 7097778972258647269, '2024-03-31 19:19:00.391403', 200, '/1', 0, NULL, NULL, 'text/html', 'GET', 'page', 1, 1, 0.009515562999922622e0, '{}', NULL);
INSERT INTO pages VALUES (28, 'site:daily@20240331T191900Z', 3269332709741222583, 'http://127.94.51.7:11945/news/7', 3269332709741222583, '2024-03-31 19:19:00.387014', 200, 'Report 7 - The Daily', 0, NULL, NULL, 'text/html', 'GET', 'page', 2, 1, 0.011419236999927307e0, '{}', NULL);
INSERT INTO pages VALUES (29, 'half-done', -5378328526363962851, 'http://127.94.51.1:11945/old', -5378328526363962851, '2024-03-31 19:19:00.426266', 301, NULL, 0, NULL, 'http://127.94.51.1:11945/new', 'text/html', 'GET', 'page', 1, 1, 0.03287500800001908e0, '{}', NULL);
INSERT INTO pages VALUES (30, 'staged', -177840075258099165, 'http://127.94.51.4:11945/cups/0', -5207511006454726940, '2024-03-31 19:19:00.427442', 200, NULL, 0, NULL, NULL, 'text/html', 'POST', 'product', 2, 1, 0.0014731049999454626e0, '{\"buyer\":\"茶馆\",\"shelf\":\"cups\"}', NULL);
INSERT INTO pages VALUES (31, 'staged', 7839006801977769464, 'http://127.94.51.4:11945/cups/1', 1365912704987075085, '2024-03-31 19:19:00.428106', 200, NULL, 0, NULL, NULL, 'text/html', 'POST', 'product', 2, 1, 0.00036847599994871416e0, '{\"buyer\":\"茶馆\",\"shelf\":\"cups\"}', NULL);
INSERT INTO pages VALUES (32, 'staged', 6296198048175500273, 'http://127.94.51.4:11945/cups/2', 846940181006301048, '2024-03-31 19:19:00.428664', 200, NULL, 0, NULL, NULL, 'text/html', 'POST', 'product', 2, 1, 0.00031761100001403975e0, '{\"buyer\":\"茶馆\",\"shelf\":\"cups\"}', NULL);
INSERT INTO pages VALUES (33, 'staged', 7206447044109401289, 'http://127.94.51.4:11945/pots/0', -6130729494538069771, '2024-03-31 19:19:00.429211', 200, NULL, 0, NULL, NULL, 'text/html', 'POST', 'product', 2, 1, 0.00031516799992914457e0, '{\"buyer\":\"茶馆\",\"shelf\":\"pots\"}', NULL);
CREATE TABLE `site_memos` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `memo_hash` varchar(32) COLLATE utf8mb4_bin NOT NULL,
  `site` longtext COLLATE utf8mb4_bin NOT NULL,
  `url` longtext COLLATE utf8mb4_bin NOT NULL,
  `fetched_at` datetime(6) NOT NULL,
  `data` longtext COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `site_memos_by_hash` (`memo_hash`)
) ENGINE=InnoDB AUTO_INCREMENT=6 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO site_memos VALUES (1, 'a85bad1eea39aaa84137c79f7b743a33', 'daily', 'http://127.94.51.7:11945/', '2024-03-31 19:18:49.264423', '{\"rules\":\"66bdfbb486b82d04\",\"validators\":{\"If-None-Match\":\"\\\"home\\\"\"},\"leads\":[[\"http://127.94.51.7:11945/list/1\",\"link\",null,\"\"]],\"article_links\":0}');
INSERT INTO site_memos VALUES (2, '7039a28af2dccb42813777eb1ecf4c81', 'daily', 'http://127.94.51.7:11945/list/1', '2024-03-31 19:19:00.336063', '{\"rules\":\"66bdfbb486b82d04\",\"validators\":{\"If-None-Match\":\"\\\"10\\\"\"},\"leads\":[[\"http://127.94.51.7:11945/news/7\",\"link\",null,\"\"],[\"http://127.94.51.7:11945/news/8\",\"link\",null,\"\"],[\"http://127.94.51.7:11945/news/9\",\"link\",null,\"\"]],\"article_links\":12}');
CREATE TABLE `streamspider_schema` (
  `version` int NOT NULL,
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO streamspider_schema VALUES (1);
CREATE TABLE `tasks` (
  `id` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  `state` varchar(16) COLLATE utf8mb4_bin NOT NULL,
  `queue` varchar(255) COLLATE utf8mb4_bin DEFAULT NULL,
  `site` varchar(255) COLLATE utf8mb4_bin DEFAULT NULL,
  `spider` longtext COLLATE utf8mb4_bin NOT NULL,
  `submitted_at` datetime(6) NOT NULL,
  `started_at` datetime(6) DEFAULT NULL,
  `finished_at` datetime(6) DEFAULT NULL,
  `fetched` bigint NOT NULL,
  `failed` bigint NOT NULL,
  `skipped` bigint NOT NULL,
  `pending` bigint NOT NULL,
  `items` bigint NOT NULL,
  `note` longtext COLLATE utf8mb4_bin,
  `stages` longtext COLLATE utf8mb4_bin NOT NULL,
  `counts` longtext COLLATE utf8mb4_bin NOT NULL,
  `options` longtext COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`id`),
  KEY `tasks_by_time` (`submitted_at`,`id`),
  KEY `tasks_by_site` (`site`,`submitted_at`,`id`),
  KEY `tasks_by_queue` (`queue`,`submitted_at`,`id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO tasks VALUES ('done', 'completed', NULL, NULL, 'pages', '2024-03-31 19:18:38.155000', '2024-03-31 19:18:38.155000', '2024-03-31 19:18:41.703000', 1, 1, 0, 0, 0, NULL, '[{\"name\":\"page\",\"state\":\"completed\",\"crawled\":2,\"uncrawled\":0}]', '{}', '{\"delay\":0.0,\"headers\":[\"X-Team: done\"]}');
INSERT INTO tasks VALUES ('repeating@20240331T191841Z', 'completed', NULL, NULL, 'pages', '2024-03-31 19:18:41.277000', '2024-03-31 19:18:41.277000', '2024-03-31 19:18:41.660000', 1, 0, 0, 0, 0, NULL, '[{\"name\":\"page\",\"state\":\"completed\",\"crawled\":1,\"uncrawled\":0}]', '{}', '{\"delay\":0.0}');
INSERT INTO tasks VALUES ('site:daily@20240331T191841Z', 'completed', NULL, 'daily', 'news', '2024-03-31 19:18:41.283000', '2024-03-31 19:18:41.283000', '2024-03-31 19:18:41.718000', 6, 0, 0, 0, 3, NULL, '[{\"name\":\"page\",\"state\":\"completed\",\"crawled\":6,\"uncrawled\":0}]', '{\"article_links\":3,\"follow_links\":1,\"lists\":2,\"rule_hit:text\":3,\"follow_tried\":1,\"rule_hit:articles\":3,\"articles\":3,\"rule_hit:title\":3,\"rule_hit:kicker\":3}', '{\"spider\":\"news\",\"delay\":0.0,\"max_depth\":102,\"max_pages\":1000,\"site\":\"daily\"}');
INSERT INTO tasks VALUES ('site:daily@20240331T191849Z', 'completed', NULL, 'daily', 'news', '2024-03-31 19:18:49.242000', '2024-03-31 19:18:49.242000', '2024-03-31 19:18:49.307000', 6, 0, 0, 0, 4, NULL, '[{\"name\":\"page\",\"state\":\"completed\",\"crawled\":6,\"uncrawled\":0}]', '{\"article_links\":7,\"rule_miss:title\":4,\"follow_links\":1,\"lists\":2,\"rule_hit:text\":4,\"follow_tried\":1,\"rule_hit:articles\":4,\"articles\":4,\"rule_hit:kicker\":4}', '{\"spider\":\"news\",\"delay\":0.0,\"max_depth\":102,\"max_pages\":1000,\"site\":\"daily\"}');
