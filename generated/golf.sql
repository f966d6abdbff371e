-- Decision rules learned by treegen.
--
-- Hand edits are overwritten. To change a rule, pin it in a policy.
--
-- Predicts:  "Result", one of "Don't", "Play"
-- Data:      golf.csv, 14 cases, sha256 d5f58a39
-- Options:   --algorithm c45
-- Rules:     5, wrong on 0 training cases
-- Retrain:   treegen update golf.tree.json
--
-- A missing or unseen value fails every comparison, so it takes the else branch.
-- A rule's counts date from its last material change; `treegen show` has today's.
--
-- For SQLite. The first WHEN that holds gives the label.
-- f has columns of t as training read them, with NULL where a missing value matters.

SELECT
  t.*,
  (
    SELECT CASE
      WHEN f."outlook" = 'overcast' THEN 'Play' -- 4 cases
      WHEN f."outlook" = 'rain' THEN CASE
        WHEN f."windy" = 'yes' THEN 'Don''t' -- 2 cases
        ELSE 'Play' -- 3 cases
      END
      WHEN f."humidity" <= 75 THEN 'Play' -- 2 cases
      ELSE 'Don''t' -- 3 cases
    END
    FROM (
      SELECT
        lower(trim(t."outlook", char(32, 9, 10, 11, 12, 13))) AS "outlook",
        CASE
          WHEN t."humidity" = CAST(t."humidity" AS NUMERIC) THEN CAST(t."humidity" AS REAL)
          WHEN instr(d."no_number", '|' || lower(trim(t."humidity", char(32, 9, 10, 11, 12, 13))) || '|') = 0
            THEN json_extract(0, '"humidity" must be a number')
        END AS "humidity",
        CASE lower(trim(t."windy", char(32, 9, 10, 11, 12, 13)))
          WHEN '1' THEN 'yes' WHEN '1.0' THEN 'yes' WHEN 'true' THEN 'yes'
          WHEN 'yes' THEN 'yes'
        END AS "windy"
      FROM (
        SELECT
          '||?|na|n/a|n.a.|null|nan|-nan|<na>|\n|none|nil|missing|#n/a|#na|#div/0!|#value!|#ref!|#num!|#name?|#null!|.|-|--|---|–|—|' AS "no_number"
      ) AS d
    ) AS f
  ) AS "predicted_Result"
FROM "golf" AS t;
