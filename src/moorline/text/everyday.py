"""These are the words of every day's requests. Two together are a task, however often it is given.

They stand apart from `rule_cues`, whose patterns take too long to load for a search.
"""

WORDS = """look check review fix explain tell show help see understand implement add
    change update create open close continue start try work issue error fail failure
    comment pr branch main master commit push merge file code repo repository one two
    question first next still back last current state address valid applicable done
    finish run test read write find know everything problem bug command version smoke
    integration rebase conflict resolve status summary step feature app ready remove
    plan keep going touch handle edit modify
    ausführen prüfen beheben fehler revisa arregla corrige error vérifie erreur
    проверь исправь 確認 修正 作成 内容 原因 調査 指摘 レビュー コードレビュー エラー
    発生 実装 追加 教 対応 問題 手順 変更 コメント コード リポジトリ ファイル 実行 完了
    続 状態 コミット 情報 以下 提案 改善 進 检查 修复 修改 看看 继续 问题 错误 实现 添加
    提交 代码 文件 确认"""
