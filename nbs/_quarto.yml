project:
  type: website
  output-dir: _docs
  resources: [katex/, guide/coverage.csv]

format:
  html:
    theme: default
    css: styles.css
    toc: true
    grid: {sidebar-width: 240px, body-width: 960px, margin-width: 190px}
    html-math-method: {method: katex, url: /katex/}

website:
  title: errlens
  navbar: {background: primary, search: true}
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - text: Start here
        href: index.ipynb
      - guide/tour.ipynb
      - guide/which_measure.ipynb
      - guide/calling.ipynb
      - section: The course
        contents:
          - course/syllabus.ipynb
          - course/lab1_uncertainty.ipynb
          - course/lab2_consistency.ipynb
          - course/lab3_shift.ipynb
          - course/lab4_severity.ipynb
          - course/lab5_groups.ipynb
          - course/lab6_judges.ipynb
          - course/lab7_capstone.ipynb
          - course/explorers.ipynb
          - course/teaching.ipynb
      - section: Basics
        contents:
          - basics/accuracy.ipynb
          - basics/decide.ipynb
          - basics/precision_recall.ipynb
          - basics/flips.ipynb
          - basics/cohen_kappa.ipynb
          - basics/many_raters.ipynb
          - basics/krippendorff_alpha.ipynb
          - basics/pairwise.ipynb
          - core/intervals.ipynb
          - core/compare.ipynb
          - core/breakdown.ipynb
      - section: Consistency
        contents:
          - consistency/error_consistency.ipynb
          - consistency/js_distance.ipynb
          - consistency/noise_floor.ipynb
          - consistency/same_mistakes.ipynb
          - consistency/capa.ipynb
          - consistency/shape_bias.ipynb
          - consistency/human_likeness.ipynb
          - consistency/model_vs_human.ipynb
      - section: Shift
        contents:
          - shift/agreement_line.ipynb
          - shift/aline.ipynb
          - shift/token_f1.ipynb
          - shift/naive_agreement.ipynb
          - shift/confidence.ipynb
          - shift/temperature.ipynb
          - shift/proj_norm.ipynb
          - shift/few_labels.ipynb
          - shift/backtest.ipynb
      - section: Severity
        contents:
          - basics/hierarchy.ipynb
          - severity/hierarchical_distance.ipynb
          - severity/distance_at_k.ipynb
          - severity/hierarchical_f1.ipynb
          - severity/asymmetric.ipynb
          - severity/levels.ipynb
          - severity/penalty.ipynb
          - severity/cost.ipynb
          - severity/min_cost.ipynb
          - severity/brier.ipynb
          - severity/calibration.ipynb
          - severity/calibration_by_severity.ipynb
          - severity/team.ipynb
          - severity/revision.ipynb
      - section: Groups
        contents:
          - groups/conflicting_accuracy.ipynb
          - groups/bias_scores.ipynb
          - groups/group_accuracy.ipynb
          - groups/worst_group.ipynb
          - groups/group_mean.ipynb
          - groups/slices.ipynb
      - section: Judges
        contents:
          - judges/triangle.ipynb
          - judges/pass_rate.ipynb
          - judges/repeatability.ipynb
          - judges/order.ipynb
          - judges/agreement.ipynb
          - judges/alt_test.ipynb
          - judges/probe.ipynb
          - judges/drift.ipynb
          - judges/by_system.ipynb
          - judges/length.ipynb
          - judges/sampling.ipynb
          - judges/corrected_rate.ipynb
          - judges/win_rate.ipynb
          - judges/labels_needed.ipynb
          - judges/labelling.ipynb
          - judges/runner.ipynb
      - section: Training
        contents:
          - training/overview.ipynb
          - training/hierarchical_loss.ipynb
          - training/soft_loss.ipynb
          - training/severity_loss.ipynb
          - training/alignment.ipynb
          - training/attention.ipynb
          - training/remix.ipynb
          - training/embeddings.ipynb
      - section: Guides
        contents:
          - guide/report.ipynb
          - guide/release.ipynb
          - guide/model_vs_human.ipynb
          - guide/judge.ipynb
          - guide/large_data.ipynb
      - section: Recipes
        contents:
          - recipes/scikit_learn.ipynb
          - recipes/pytorch.ipynb
          - recipes/hugging_face.ipynb
          - recipes/eval_logs.ipynb
      - section: Studies
        contents: studies/*.ipynb
      - section: Reference
        contents:
          - api.ipynb
          - reference/functions.ipynb
          - reference/command_line.ipynb
          - reference/file_formats.ipynb
          - reference/conventions.ipynb
          - datasets.ipynb
          - guide/coverage.ipynb
          - guide/speed.ipynb
      - section: Inside errlens
        contents:
          - errors.ipynb
          - progress.ipynb
          - section: Reading files
            contents: io/*.ipynb
          - section: Core
            contents:
              - core/inputs.ipynb
              - core/frames.ipynb
              - core/labels.ipynb
              - core/counts.ipynb
              - core/tally.ipynb
              - core/engines.ipynb
              - core/streaming.ipynb
              - core/score_columns.ipynb
              - core/probabilities.ipynb
              - core/statistic.ipynb
              - core/estimate.ipynb
              - core/uncertainty.ipynb
              - core/measure.ipynb
              - core/foreign.ipynb
              - core/results.ipynb
              - core/matches.ipynb
              - shift/answers.ipynb
              - shift/subsets.ipynb
              - consistency/mean_consistency.ipynb
          - section: Judges
            contents:
              - basics/ratings.ipynb
              - judges/words.ipynb
              - judges/verdicts.ipynb
              - judges/common.ipynb
              - judges/replies.ipynb
              - judges/calls.ipynb
              - judges/layout.ipynb
              - judges/long_table.ipynb
              - judges/sheet.ipynb
              - judges/checks.ipynb
              - judges/consistency_check.ipynb
              - judges/agreement_check.ipynb
              - judges/independence_check.ipynb
              - judges/exposure.ipynb
              - judges/distortion.ipynb
              - judges/triangle_plot.ipynb
          - section: Trees and costs
            contents:
              - core/lookup.ipynb
              - basics/tree.ipynb
              - basics/tree_building.ipynb
              - basics/costs.ipynb
              - severity/grades.ipynb
              - severity/schemes.ipynb
          - section: Groups and slices
            contents:
              - core/grouping.ipynb
              - groups/crossing.ipynb
              - groups/conflicts.ipynb
              - groups/training_table.ipynb
              - groups/lowest.ipynb
              - groups/slice_features.ipynb
              - groups/slice_search.ipynb
              - groups/slice_tests.ipynb
              - groups/found_slices.ipynb
          - section: Training
            contents:
              - training/arrays.ipynb
              - training/columns.ipynb
              - training/geometries.ipynb
              - training/embedding_plot.ipynb
              - basics/clustering.ipynb
          - section: Plots
            contents:
              - core/plotting.ipynb
              - basics/matrix_plot.ipynb
              - basics/tree_plot.ipynb
              - consistency/plots.ipynb
              - shift/line_plot.ipynb
              - severity/tree_plots.ipynb
              - severity/urgency_plot.ipynb
              - severity/reliability.ipynb
          - section: The report
            contents: report/*.ipynb
          - section: The course
            contents: coursework/*.ipynb
